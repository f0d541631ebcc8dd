from langchain.agents import create_agent
from tracker import TOOLS

from tokpare import Shaper
from tokpare.langchain import ShapingMiddleware

agent = create_agent("openai:gpt-6.1-sol", TOOLS, middleware=[ShapingMiddleware(Shaper(policy="policy.yaml"))])
print(agent.invoke({"messages": [{"role": "user", "content": "How many issues are closed?"}]})["messages"][-1].text)
