from fastmcp import FastMCP
from tracker import TOOLS

from tokpare import Shaper
from tokpare.fastmcp import ShapingMiddleware

server = FastMCP("tracker", tools=TOOLS, middleware=[ShapingMiddleware(Shaper(policy="policy.yaml"))])
server.run(show_banner=False)
