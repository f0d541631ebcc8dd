from agents import Agent, Runner, function_tool
from tracker import TOOLS

from tokpare import Shaper
from tokpare.openai_agents import shape_agent

agent = shape_agent(Agent("Triage", tools=[function_tool(f) for f in TOOLS]), Shaper(policy="policy.yaml"))
print(Runner.run_sync(agent, "How many issues are closed?", max_turns=20).final_output)
