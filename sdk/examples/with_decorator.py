import tracker
from langchain.agents import create_agent

from tokpare import Shaper

shaper = Shaper(policy="policy.yaml")


@shaper.tool
def list_issues() -> list[tracker.Issue]:
    """List every issue."""
    return tracker.ISSUES


attachment, template = shaper.tool(tracker.attachment), shaper.tool(tracker.template)
agent = create_agent("openai:gpt-6.1-sol", [list_issues, attachment, template, shaper.tokpare_more])
print(agent.invoke({"messages": [{"role": "user", "content": "How many issues are closed?"}]})["messages"][-1].text)
