"""One contract for every estimator: scikit-learn's own checks."""

import pytest
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

from domgen import MTLSRED
from domgen.methods.detector.alarms import Alarm
from domgen.methods.detector.benign_only import BenignOnly
from domgen.methods.detector.detector import Detector
from domgen.methods.esrand.contractive import ContractiveAutoencoder
from domgen.methods.esrand.dica import DICA, UDICA
from domgen.methods.esrand.esrand import ESRand
from domgen.methods.esrand.fourier_projection import FourierProjection
from domgen.methods.esrand.projected import LinearSVM, NearestNeighbour, Projected
from domgen.methods.scaling import Scaler
from domgen.methods.trees import BoostedTrees
from domgen.methods.window_classifier.window_classifier import WindowClassifier
from domgen.study.registry import trainable


class ColumnScaler(Scaler):
    """scikit-learn's checks mistake any class named Scaler for its own."""


ESTIMATORS = [
    ColumnScaler(),
    MTLSRED(beta=0.5, steps=25, batch_size=32, learning_rate=0.05),
    DICA(landmarks=50),
    UDICA(3, landmarks=50),
    WindowClassifier(single_rows=True),
    FourierProjection(20),
    ESRand(20, single_rows=True),
    ESRand(20, classifier="svm", single_rows=True),
    LinearSVM(),
    NearestNeighbour(),
    Projected(Scaler()),
    ContractiveAutoencoder(4, steps=5),
    BoostedTrees(trees=10, min_leaf=2),
    BenignOnly(0.34),
    Detector(0.34, trees=5),
]
SMALL_NETWORK = {"hidden": (8, 4), "steps": 25, "batch_size": 32, "learning_rate": 0.05}
ESTIMATORS += [  # every other registered method
    method.estimator_class()(**SMALL_NETWORK if method.stacked else {})
    for name, method in trainable().items()
    if name not in {type(estimator).__name__ for estimator in ESTIMATORS}
]

# A detector refuses these checks' data on purpose; tests/test_detector.py tests the refusals.
REFUSED = dict.fromkeys(
    [
        "check_estimators_dtypes",
        "check_classifier_data_not_an_array",
        "check_classifiers_classes",
        "check_classifiers_regression_target",
        "check_classifier_not_supporting_multiclass",
        "check_fit2d_1feature",
    ],
    "labels other than 0 and 1",
) | dict.fromkeys(["check_classifiers_one_label", "check_fit2d_1sample"], "too few benign rows")


@parametrize_with_checks(
    ESTIMATORS, expected_failed_checks=lambda model: REFUSED if isinstance(model, Alarm) else {}
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "model", [each for each in ESTIMATORS if hasattr(each, "transform")], ids=repr
)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ],
)
def test_a_transformer_names_its_features(model, check):
    check(type(model).__name__, model)
