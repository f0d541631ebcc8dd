"""Write table.json from the genai-prices package.

To refresh the prices: pip install --upgrade genai-prices && go generate ./internal/model/price
"""

import importlib
import importlib.metadata
import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

# Their names for providers, and ours. Makers come before resellers.
PROVIDERS = {
    "openai": "openai",
    "anthropic": "anthropic",
    "google": "gemini",
    "x-ai": "xai",
    "deepseek": "deepseek",
    "mistral": "mistral",
    "openrouter": "openrouter",
}
TEXT_CLAUSES = {"equals": "equals", "starts_with": "prefix", "ends_with": "suffix", "contains": "contains"}
RATES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
}


def clause(match: Any) -> dict[str, Any]:
    ((kind, value),) = vars(match).items()
    if kind in TEXT_CLAUSES:
        return {TEXT_CLAUSES[kind]: value.lower()}
    if kind == "regex" and value.startswith("^(?!"):  # Go has no lookahead
        return {"not": {kind: "^" + value.removeprefix("^(?!").removesuffix(")")}}
    if kind == "regex":
        return {kind: value}
    return {kind.rstrip("_"): [clause(part) for part in value]}


def rate(price: Any, above: int) -> float:
    """Return a flat or tiered price for input longer than `above`."""
    reached = [tier.price for tier in getattr(price, "tiers", []) if tier.start <= above]
    return float(reached[-1] if reached else getattr(price, "base", price))


def entry(provider: str, model: Any, now: datetime) -> dict[str, Any] | None:
    """Return a model's row, or None unless it is priced by tokens of text."""
    listed = model.get_prices(now)
    if listed.input_mtok is None or listed.output_mtok is None:
        return None
    prices = {ours: getattr(listed, theirs) for ours, theirs in RATES.items()}
    prices = {name: listed.input_mtok if price is None else price for name, price in prices.items()}

    def rates(above: int) -> dict[str, float]:
        return {name: rate(price, above) for name, price in prices.items()}

    row = {"provider": provider, "match": clause(model.match), **rates(0)}
    starts = sorted({tier.start for price in prices.values() for tier in getattr(price, "tiers", [])})
    if starts:
        row["tiers"] = [{"above": start, **rates(start)} for start in starts]
    return row


def main() -> None:
    # Noon, because some providers are cheaper at night.
    now = datetime.now(UTC).replace(hour=12, minute=0)
    providers = {p.id: p for p in importlib.import_module("genai_prices.data").providers}
    rows = [entry(ours, model, now) for theirs, ours in PROVIDERS.items() for model in providers[theirs].models]
    lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows if row)
    source = f"genai-prices {importlib.metadata.version('genai-prices')}, {now:%Y-%m-%d}"
    Path(__file__).with_name("table.json").write_text(f'{{"source":"{source}","models":[\n{lines}\n]}}\n')


if __name__ == "__main__":
    main()
