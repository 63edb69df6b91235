"""Members on the vectors that a pretrained encoder gives the texts."""

from dataclasses import replace

from sklearn.preprocessing import normalize

from mlregret.core.arrays import FloatMatrix
from mlregret.core.errors import InputError
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.members.encoders.encoder import Encoder
from mlregret.learners.joint.members.kernel import KernelRidge
from mlregret.learners.joint.members.network import Networks
from mlregret.learners.joint.members.svms import SVMs
from mlregret.learners.joint.scaling import Scaler
from mlregret.learners.joint.training import Training
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored


@stored("joint_encoded_text", "encoder", "scaler", "members", "names", "usual")
class EncodedText:
    """It also tells how near a text is to each label's name, which needs no training row."""

    def __init__(self, encoder: Encoder, label_names: list[str] | None) -> None:
        self.encoder = encoder
        self.label_names = label_names

    def suits(self, data: Training) -> bool:
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        if not data.rows.texts:
            raise InputError("an encoder needs a column of text; name one with `text=`")
        vectors = normalize(self.encoder.encode(data.rows.texts))
        self.scaler = Scaler()
        scaled = self.scaler.fit_transform(vectors, None)
        data = replace(data, rows=Views(vectors, scaled, self.scaler, data.rows))
        self.members = [m for m in (SVMs(), Networks(), KernelRidge()) if m.suits(data)]
        self.names = None
        self.usual = vectors.mean(axis=0)
        if self.label_names:
            words = [name.replace("_", " ") for name in self.label_names]
            self.names = normalize(self.encoder.encode(words))
        outputs = [member.fit_held_out(data) for member in self.members]
        return Evidence.pooled([*outputs, self._nearness(vectors)])

    def evidence(self, rows: Views) -> Evidence:
        vectors = normalize(self.encoder.encode(rows.texts))
        rows = Views(vectors, self.scaler.transform(vectors), self.scaler, rows)
        outputs = [member.evidence(rows) for member in self.members]
        return Evidence.pooled([*outputs, self._nearness(vectors)])

    def _nearness(self, vectors: FloatMatrix) -> Evidence:
        if self.names is None:
            return Evidence()
        return Evidence(margins={"names": 5 * (vectors - self.usual) @ self.names.T - 1})
