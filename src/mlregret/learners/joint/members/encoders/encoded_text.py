"""Members on the vectors that a pretrained encoder gives the texts."""

from dataclasses import replace

from sklearn.preprocessing import normalize

from mlregret.core.arrays import FloatMatrix, FloatVector
from mlregret.core.errors import InputError
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.members.encoders.languages import warn_if_illegible
from mlregret.learners.joint.members.encoders.text_encoder import TextEncoder
from mlregret.learners.joint.members.kernel import KernelRidge
from mlregret.learners.joint.members.network import Networks
from mlregret.learners.joint.members.svms import SVMs
from mlregret.learners.joint.scaling import Scaler
from mlregret.learners.joint.training import Training
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored


@stored("joint_encoded_text", "encoder", "scaler", "members", "names", "usual")
class EncodedText:
    """Turns the texts into an encoder's vectors, and fits SVMs, networks and a kernel on those.

    It also tells how near a text is to each label's name, which needs no training row.
    """

    encoder: TextEncoder  #: turns a text into a vector
    label_names: list[str] | None  #: needed only for fitting
    scaler: Scaler  #: of the vectors
    members: list[SVMs | Networks | KernelRidge]  #: fitted on the scaled vectors
    names: FloatMatrix | None  #: the vector of each label's name, if the labels have names
    usual: FloatVector  #: the mean of the training texts' vectors

    def __init__(self, encoder: TextEncoder, label_names: list[str] | None) -> None:
        self.encoder = encoder
        self.label_names = label_names

    def suits(self, data: Training) -> bool:
        """Suit any data, since the user asked for this member."""
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        """Encode the texts, fit the inner members on them, and return their held-out outputs."""
        if not data.rows.texts:
            raise InputError("an encoder needs a column of text; name one with `text=`")
        warn_if_illegible(self.encoder, data.rows.texts)
        vectors = normalize(self.encoder.encode(data.rows.texts))
        self.scaler = Scaler()
        scaled = self.scaler.fit_transform(vectors, categories=None)
        encoded = Views(raw=vectors, scaled=scaled, scaler=self.scaler, origin=data.rows)
        data = replace(data, rows=encoded)
        self.members = [SVMs(), Networks(), KernelRidge()]
        self.members = [member for member in self.members if member.suits(data)]
        self.usual = vectors.mean(axis=0)
        self.names = None
        if self.label_names:
            words = [name.replace("_", " ") for name in self.label_names]
            self.names = normalize(self.encoder.encode(words))
        outputs = [member.fit_held_out(data) for member in self.members]
        return Evidence.pooled([*outputs, self._nearness(vectors)])

    def evidence(self, rows: Views) -> Evidence:
        """Encode the texts, and return the inner members' outputs and the nearness to each name."""
        vectors = normalize(self.encoder.encode(rows.texts))
        scaled = self.scaler.transform(vectors)
        encoded = Views(raw=vectors, scaled=scaled, scaler=self.scaler, origin=rows)
        outputs = [member.evidence(encoded) for member in self.members]
        return Evidence.pooled([*outputs, self._nearness(vectors)])

    def _nearness(self, vectors: FloatMatrix) -> Evidence:
        if self.names is None:
            return Evidence()
        # A text that is as near as usual gets -1, and one whose cosine is higher by 0.4 gets 1.
        margins = 5 * (vectors - self.usual) @ self.names.T - 1
        return Evidence(margins={"names": margins})
