import asyncio
import copy
import dataclasses
import datetime
import enum
import inspect
import json
import pickle
import re
import subprocess
import tempfile
import unittest
import uuid
from decimal import Decimal
from pathlib import Path

import pydantic

from tokpare import DecodeError, PolicyError, Refusal, Shaper, TokpareError

ROWS = [{"id": n, "name": f"row {n}"} for n in range(500)]
CAPPED = {"version": 1, "default": {"format": "dense", "max_tokens": 200}}


def handle_in(text: str) -> str:
    return str(re.findall(r'"handle":"(\w+)"', text)[0])


class Values(unittest.TestCase):
    shaper = Shaper()

    def test_every_kind_of_value_is_exact(self) -> None:
        @dataclasses.dataclass
        class Line:
            price: Decimal
            at: datetime.date

        class User(pydantic.BaseModel):
            user_id: int = pydantic.Field(alias="userId")
            key: pydantic.SecretStr

        class Colour(enum.Enum):
            RED = "red"

        for value, want in [
            (
                Line(Decimal("0.10000000000000000001"), datetime.date(2026, 1, 2)),
                '{"price":0.10000000000000000001,"at":"2026-01-02"}',
            ),
            (User(userId=2**70, key=pydantic.SecretStr("x")), '{"userId":1180591620717411303424,"key":"**********"}'),
            ({datetime.date(2026, 1, 2): {10, 9}, Colour.RED: Decimal("1.50")}, '{"2026-01-02":[9,10],"red":1.50}'),
            ([uuid.UUID(int=1), (1, None), "é😀"], '["00000000-0000-0000-0000-000000000001",[1,null],"é😀"]'),
        ]:
            self.assertEqual(self.shaper.encode(value, "json-compact"), want)

    def test_what_is_not_shaped_comes_back_as_it_was(self) -> None:
        for text in ["", "plain", "half a pair \ud83d", "nul \0 and\r\n"]:
            self.assertEqual(self.shaper.text("t", text), text)
        self.assertEqual(self.shaper.text("t", None), "null")
        self.assertIn("NaN", self.shaper.text("t", [{**row, "score": float("nan")} for row in ROWS]))

    def test_a_value_that_json_cannot_hold_goes_on_with_one_warning(self) -> None:
        value = [complex(1, 2)]
        with self.assertLogs("tokpare") as logs:
            self.assertEqual([self.shaper.text("t", value) for _ in range(3)], [str(value)] * 3)
        self.assertEqual(len(logs.output), 1)
        self.assertRaisesRegex(TypeError, "complex", self.shaper.encode, value)

    def test_odd_values_never_raise(self) -> None:
        self.assertEqual(self.shaper.text("t", {10**5000: 10**5000}), '{"N":N}'.replace("N", "1" + "0" * 5000))
        self.assertEqual(self.shaper.text("t", bytearray(b"plain")), "plain")
        deep: list[object] = []
        for _ in range(200_000):
            deep = [deep]
        with self.assertLogs("tokpare"):
            self.assertIn("[[[", self.shaper.text("t", deep))

    def test_a_shaped_result_keeps_its_numbers(self) -> None:
        data = {"price": Decimal("0.10000000000000000001"), "ratio": 0.1, "far": 1e300}
        result = {"content": [{"type": "text", "text": json.dumps(ROWS)}], "structuredContent": data}
        shaped = self.shaper.result("t", result)
        self.assertIsNot(shaped, result)
        self.assertEqual(repr(shaped["structuredContent"]), repr(data))

    def test_notations_round_trip(self) -> None:
        value = {"rows": [{"id": 2**80, "price": Decimal("19.99")}] * 3}
        self.assertEqual(self.shaper.decode(self.shaper.encode(value), parse_float=Decimal), value)
        self.assertEqual(self.shaper.decode(self.shaper.encode(value, "dense"), "dense", parse_float=Decimal), value)
        self.assertEqual(self.shaper.count("hello world"), 2)
        with self.assertRaises(DecodeError) as raised:
            self.shaper.decode('a: 1\nb: "open')
        self.assertEqual(pickle.loads(pickle.dumps(raised.exception)).line, 2)

    def test_repair(self) -> None:
        class Answer(pydantic.BaseModel):
            tags: list[str]

        repaired = self.shaper.repair("Here:\n```toon\ntags[2]: a,7\n```", Answer)
        self.assertEqual((repaired.value, repaired.format), ({"tags": ["a", "7"]}, "toon"))
        self.assertIn("wrapping", [fix.kind for fix in repaired.fixes])
        with self.assertRaises(Refusal) as raised:
            self.shaper.repair("```toon\ntags[3]: a,b\n```", Answer)
        self.assertEqual(raised.exception.reason, "too_few_items")

    def test_decorator_keeps_the_arguments_and_returns_text(self) -> None:
        @self.shaper.tool
        async def rows(limit: int = 50) -> object:
            return ROWS[:limit]

        @self.shaper.tool
        def fetch(path: str = "rows.json") -> str:
            return json.dumps(ROWS)

        self.assertEqual(str(inspect.signature(rows)), "(limit: int = 50) -> str")
        self.assertEqual(asyncio.run(rows(20)), self.shaper.text("rows", ROWS[:20]))
        self.assertEqual(fetch(), json.dumps(ROWS))
        self.assertNotEqual(fetch("rows"), json.dumps(ROWS))


class Settings(unittest.TestCase):
    def setUp(self) -> None:
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_a_mistake_fails_at_once(self) -> None:
        (policy := self.dir / "policy.yaml").write_text("version: 1\ndefault:\n  max_tokns: 5\n", encoding="utf-16")
        self.assertRaisesRegex(PolicyError, r"policy\.yaml:3:.*max_tokens", Shaper, policy)
        self.assertRaisesRegex(PolicyError, "absent.yaml", Shaper, self.dir / "absent.yaml")
        self.assertRaisesRegex(TokpareError, "o200k_base", Shaper, tokenizer="o200")
        self.assertRaisesRegex(TokpareError, "needs a db", Shaper, capture=True)
        self.assertRaisesRegex(TypeError, "ownr", Shaper().text, "t", 1, ownr="ann")

    def test_a_handle_is_for_its_owner(self) -> None:
        with Shaper(CAPPED) as shaper:
            request = {"handle": handle_in(shaper.text("t", ROWS, owner="ann")), "jq": "length"}
            self.assertEqual(copy.deepcopy(shaper).intercept("tokpare_more", request, owner="ann").answer, "500")
            self.assertTrue(shaper.intercept("tokpare_more", request, owner="bob").is_error)

    def test_only_shared_handles_are_answered_by_another_process(self) -> None:
        for shared, want in (False, "unknown"), (True, "500"):
            with Shaper(CAPPED, shared_handles=shared) as one, Shaper(CAPPED, shared_handles=True) as other:
                self.assertIn(want, other.tokpare_more(handle_in(one.text(f"t{shared}", ROWS)), jq="length"))

    def test_calls_are_recorded(self) -> None:
        with Shaper(db=self.dir / "store.db", server="mine") as shaper:
            for call_id in "a", "a", "b", None:
                shaper.text("list_rows", ROWS, id=call_id)
        report = json.loads(subprocess.check_output(["tokpare", "report", "--db", self.dir / "store.db", "--json"]))
        self.assertEqual([(t["server"], t["tool"], t["calls"]) for t in report["tools"]], [("mine", "list_rows", 3)])
