"""Cut what an agent's tools cost a language model.

    with Shaper(policy="policy.yaml") as shaper:
        text = shaper.text("list_issues", issues)

The adapters are the modules langchain, openai_agents, pydantic_ai and fastmcp of this package.
"""

from ._errors import DecodeError, PolicyError, Refusal, TokpareError
from ._jobs import Call, Fix, Interception, Repaired
from ._shaper import Shaper

__all__ = ["Call", "DecodeError", "Fix", "Interception", "PolicyError", "Refusal", "Repaired", "Shaper", "TokpareError"]
