"""One contract for every estimator: scikit-learn's own checks."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from domgen.methods.scaling import Scaler

ESTIMATORS = [
    Scaler(),
]


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_contract(estimator, check):
    check(estimator)
