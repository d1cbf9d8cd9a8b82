"""One contract for every estimator: scikit-learn's own checks."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from domgen import CORAL, DMTAE, MMDAE, MTLSRED, NSAE, PlainNetwork
from domgen.methods.contractive import ContractiveAutoencoder
from domgen.methods.dica import DICA, UDICA
from domgen.methods.esrand import ESRand
from domgen.methods.fourier_projection import FourierProjection
from domgen.methods.linear_svm import LinearSVM
from domgen.methods.lresvm import LRESVM
from domgen.methods.projected import NearestNeighbour, Projected
from domgen.methods.scaling import Scaler
from domgen.methods.undobias import UndoBias
from domgen.methods.window_classifier import WindowClassifier

ESTIMATORS = [
    Scaler(),
    *(
        network(hidden=(8, 4), steps=25, batch_size=32, learning_rate=0.05)
        for network in (PlainNetwork, DMTAE, MMDAE, CORAL, NSAE)
    ),
    MTLSRED(beta=0.5, steps=25, batch_size=32, learning_rate=0.05),
    DICA(landmarks=50),
    UDICA(3, landmarks=50),
    UndoBias(),
    LRESVM(),
    WindowClassifier(),
    FourierProjection(20),
    ESRand(20),
    ESRand(20, classifier="svm"),
    LinearSVM(),
    NearestNeighbour(),
    Projected(Scaler()),
    ContractiveAutoencoder(4, steps=5),
]


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_contract(estimator, check):
    check(estimator)
