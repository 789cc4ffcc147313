"""The parts of FHIR R4 and R5 resources that a signal needs. Everything else in them is ignored."""

import math
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from streamsnip.messages import Label
from streamsnip.stream.decoding import rejection


class Element(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False, hide_input_in_errors=True, frozen=True)


class Identifier(Element):
    use: str = ""
    system: str = ""
    value: str = ""


class Reference(Element):
    reference: str = ""
    identifier: Identifier = Identifier()
    display: str = ""


class Coding(Element):
    code: str = ""
    display: str = ""


class CodeableConcept(Element):
    coding: Annotated[list[Coding], Field(fail_fast=True, default_factory=list)]
    text: str = ""

    @property
    def name(self) -> str:
        return (next((coding.display or coding.code for coding in self.coding), "") or self.text).strip()


class Quantity(Element):
    value: float | None = None
    comparator: str = ""
    unit: Label = ""
    code: Label = ""


class SampledData(Element):
    origin: Quantity = Quantity()
    factor: float = 1.0
    dimensions: Annotated[int, Field(ge=1, le=256)]
    data: str | None = None
    """Absent where a lead has nothing to give."""
    period: Annotated[float, Field(gt=0)] | None = None
    """R4, in milliseconds."""
    interval: Annotated[float, Field(gt=0)] | None = None
    """R5, like `offsets`, in `interval_unit`."""
    offsets: str | None = None
    interval_unit: str | None = None


class Component(Element):
    code: CodeableConcept
    modifier_extension: Any = None
    value_sampled_data: SampledData | None = None
    value_quantity: Quantity = Quantity()
    value_integer: float | None = None

    @property
    def is_waveform(self) -> bool:
        return self.value_sampled_data is not None and self.value_sampled_data.data is not None

    @property
    def numeric(self) -> float | None:
        """NaN for one like "< 20", which is beyond what the device measures."""
        quantity = self.value_quantity
        if quantity.value is None:
            return self.value_integer
        return math.nan if quantity.comparator else quantity.value

    @property
    def unit(self) -> str:
        quantity = self.value_sampled_data.origin if self.value_sampled_data else self.value_quantity
        return quantity.unit or quantity.code


class Period(Element):
    start: str | None = None


class Observation(Component):
    status: str = ""
    subject: Reference = Reference()
    device: Reference = Reference()
    effective_date_time: str | None = None
    effective_instant: str | None = None
    effective_period: Period = Period()
    component: Annotated[list[Component], Field(fail_fast=True, default_factory=list)]


class Request(Element):
    method: str = ""
    url: str = ""
    if_none_exist: str = ""


class Identified(Element):
    resource_type: str = ""
    id: str = ""
    identifier: Annotated[list[Identifier], Field(fail_fast=True, max_length=100, default_factory=list)]


class Referent(Element):
    """A Bundle's entry that a reference points at."""

    full_url: str = ""
    resource: Identified = Identified(identifier=[])
    request: Request = Request()


def validated[Model: Element](model: type[Model], content: object) -> Model:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise rejection(error) from None


def listed(resource: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """The objects in a list that is not validated as a whole, so that one cannot spoil the others."""
    items = resource.get(name, [])
    return [item if isinstance(item, dict) else {} for item in (items if isinstance(items, list) else [items])]
