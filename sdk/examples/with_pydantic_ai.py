from pydantic_ai import Agent
from tracker import TOOLS

from tokpare import Shaper
from tokpare.pydantic_ai import Shaping

agent = Agent("openai:gpt-6.1-sol", tools=TOOLS, capabilities=[Shaping(Shaper(policy="policy.yaml"))])
print(agent.run_sync("How many issues are closed?").output)
