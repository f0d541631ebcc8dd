package retrieval

import (
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment/retrieval/retrievaltest"
)

func TestASheetIsGradedLeniently(t *testing.T) {
	sheet := Sheet{
		{Text: "What is the state?", Answer: "open"},
		{Text: "What is the price?", Answer: "2.5", kind: exactNumber},
		{Text: "How many have 7 labels?", Answer: "3", kind: exactNumber},
		{Text: "What is the locked?", Answer: "false", kind: yesNo},
	}
	for reply, right := range map[string]float64{
		"1. open\n2. 2.5\n3. 3\n4. false":                                               4,
		"Sure!\n\n1) Open\r\n2) $2.50\r\n3) 3\r\n4) No\n\nAsk me for 1 more.":           4,
		"<think>1. shut</think>```\nQ1: open\nQ2: 2.5\nQ3: 3\nQ4: false\n```":           4,
		"- **1.** open\n- **2.** 2.5\n- **3.** 3\n- **4.** false":                       4,
		"| 1 | open |\n| 2 | 2.5 |\n| 3 | 3 |\n| 4 | false |":                           4,
		"1.open\n2.2.5\n3.3\n4.false":                                                   4,
		"open\n2.5\n3\nfalse":                                                           4,
		`["open", 2.5, 3, false]`:                                                       4,
		"```json\n{\"answers\": {\"4\": false, \"1\": \"open\"}}\n```":                  2,
		"1. What is the state?\n\n   Answer: open\n3. How many have 7 labels? 3":        2,
		"4. false\n2. The price is 2.5.":                                                2,
		"1. open or shut\n2. 2.5 or 3\n3. 7\n4. true\n0. x\n5. open\n99999999999999. y": 0,
		"open\n2.5": 0,

		`[{"answer":"open"}]`: 1,
		`{"answers":[{"question":2,"answer":2.5},{"question":"1","answer":"open"}]}`: 2,
		"": 0,
	} {
		if got := 4 * sheet.Grade(reply); got != right {
			t.Errorf("%q has %v right, want %v", reply, got, right)
		}
	}
}

func TestAReaderGetsFullMarksOnSheetsOfRealPayloads(t *testing.T) {
	for _, payload := range testenv.SamplePayloads(t) {
		sheet := NewSheet(parse(string(payload.JSON)), nil, 40, dataset.NewRand(1, ""))
		reply := retrievaltest.Reply(sheet.Request(string(payload.JSON), false).Messages[0].Text, nil)
		if len(sheet) != 40 || sheet.Grade(reply) != 1 || sheet.Grade(sheet.Key()) != 1 {
			t.Errorf("%s: a reader says\n%s\nand the key is\n%s", payload.Name, reply, sheet.Key())
		}
	}
}

func TestOwnDataIsNotAskedAboutItsPlumbing(t *testing.T) {
	for _, q := range own(parse(string(testenv.ReadShared(t, "data", "payloads", "gh-issues.json"))), 300).Questions() {
		if text := strings.ReplaceAll(q.Text, " html_url", ""); strings.Contains(text, "_url") || strings.Contains(text, "node_id") {
			t.Error(q.Text)
		}
	}
}
