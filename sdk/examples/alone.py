from tracker import ISSUES

from tokpare import Shaper

with Shaper(policy="policy.yaml") as shaper:
    text = shaper.text("list_issues", ISSUES)  # a string, or any value that JSON can hold
    print(text, shaper.count(text))
