"""Prints pydantic.json: schemas as Pydantic emits them, one to a line."""

import datetime
import decimal
import enum
import json
import uuid
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, TypeAdapter


# The generation study's four cases.
class User(BaseModel):
    id: int
    name: str
    role: Literal["admin", "staff", "guest"]


class Users(BaseModel):
    model_config = ConfigDict(extra="forbid")
    users: list[User]


class Customer(BaseModel):
    id: int
    name: str


class Item(BaseModel):
    sku: str
    qty: int
    price: float


class Order(BaseModel):
    model_config = ConfigDict(extra="forbid")
    id: int
    customer: Customer
    items: list[Item]


class Employee(BaseModel):
    id: int
    name: str
    title: Literal["engineer", "manager", "analyst"]


class Department(BaseModel):
    code: str
    name: str
    employees: list[Employee]


class Company(BaseModel):
    id: int
    name: str
    departments: list[Department]


class Line(BaseModel):
    sku: str
    qty: int
    unit_price: float
    line_total: float


class Totals(BaseModel):
    subtotal: float
    tax: float
    grand_total: float


class Invoice(BaseModel):
    number: str
    currency: Literal["USD", "EUR", "SAR"]
    customer: Customer
    items: list[Line]
    totals: Totals
    notes: str | None = None


class Address(BaseModel):
    street: str
    postcode: str = Field(pattern=r"^\d{5}$")


class Delivery(BaseModel):
    billing: Address
    shipping: Address
    pickup: Address | None = None


class Contact(BaseModel):
    name: str = Field(min_length=1, max_length=20, description="As written on the card")
    age: int | None = Field(None, ge=0, lt=130)
    score: float = Field(0.5, gt=-1.5, le=2.25)
    home: Address | None = None
    tags: list[str] = []


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(ge=1, le=9)


class Dog(BaseModel):
    kind: Literal["dog"]
    tricks: list[str]
    good: bool


class Shelter(BaseModel):
    pets: list[Annotated[Cat | Dog, Field(discriminator="kind")]]
    mascot: Cat | Dog | None


class Tree(BaseModel):
    label: str
    children: list["Tree"] = []


class Chain(BaseModel):
    value: int
    next: "Chain | None"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Event(BaseModel):
    id: uuid.UUID
    day: datetime.date
    at: datetime.datetime
    took: datetime.timedelta
    link: HttpUrl
    level: Level


class Maps(BaseModel):
    stock: dict[str, int]
    people: dict[str, Customer]
    by_role: dict[Literal["admin", "guest"], list[int]]
    slugs: dict[Annotated[str, Field(pattern="^[a-z-]{6,}$")], bool]


class Grid(BaseModel):
    cells: list[list[float]]
    origin: tuple[int, int]
    pin: tuple[str, float, Customer]
    layers: list[list[Customer]] = Field(min_length=1, max_length=2)


class Awkward(BaseModel):
    first_name: str = Field(alias="first name")
    mark: Literal["true", "a,b", "", "-", "007", "é: ü", 7, None]
    either: int | str | bool
    amount: decimal.Decimal


class Freeform(BaseModel):
    name: str
    extra: dict[str, Any]


MODELS = [Users, Order, Company, Invoice, Delivery, Shelter, Tree, Chain, Event, Maps, Grid, Awkward, Freeform]
schemas = {model.__name__.lower(): model.model_json_schema() for model in MODELS}
schemas["contacts"] = TypeAdapter(list[Contact]).json_schema()
print("{\n" + ",\n".join(f'"{name}": {json.dumps(schema)}' for name, schema in schemas.items()) + "\n}")
