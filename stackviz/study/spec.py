"""One description of an experiment, for the controls, the workspace, `--config` and the exported script."""

import json
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from stackviz.analysis.threshold import Threshold
from stackviz.data import Options
from stackviz.engine.design import Design
from stackviz.errors import SettingError
from stackviz.learners.stack import Stack
from stackviz.settings import Choices


def _as_stack(given: Any) -> Stack:
    return given if isinstance(given, Stack) else Stack.from_dict(given)


class Spec(Choices):
    """`data` is a built-in name or a file name, `test` a file of test rows, and no `stack` means the default one."""

    data: str = ""
    test: str | None = None
    options: Options = Options()
    design: Design = Design()
    stack: Annotated[Stack, PlainValidator(_as_stack), PlainSerializer(Stack.to_dict)] | None = None
    threshold: Threshold | None = None

    def to_json(self, brief: bool = False) -> str:
        """`brief` leaves out defaults: easier to read, but not fit to store, since defaults may change."""
        return json.dumps(self.model_dump(mode="json", exclude_defaults=brief), indent=2 if brief else None)

    def essence(self) -> str:
        """All that decides the predictions. The metric, positive class and threshold only decide how they are read."""
        return self.model_dump_json(exclude={"options": {"positive"}, "design": {"metric"}, "threshold": True})

    @classmethod
    def from_json(cls, text: str | bytes) -> "Spec":
        """The spec that `to_json` wrote. Text that describes none raises `SettingError`."""
        try:
            described = json.loads(text)
        except ValueError as error:
            raise SettingError(f"The settings are not valid JSON: {error}.") from None
        if not isinstance(described, dict):
            raise SettingError("The settings must be a JSON object.")
        return cls(**described)
