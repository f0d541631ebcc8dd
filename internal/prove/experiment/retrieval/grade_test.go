package retrieval

import "testing"

func TestAccepts(t *testing.T) {
	const question = `What is the salary of the employee whose id is 17 and whose order is "ORD-0042"?`
	for _, c := range []struct {
		kind         answerKind
		answer       string
		right, wrong []string
	}{
		{
			exactNumber, "50000",
			[]string{
				"50000", "$50,000", "50,000.00", "**50000**", "```\n50000\n```", "```50000```", "Answer: 50000.", "50000 USD", "5e4", "There are 50000 whose id is greater than 17",
				"The salary of employee 17 is $50,000.", "Employee 17 earns 50000", "<think>maybe 3</think>\n50000",
				"50000\n\nIt is in row 17 of 20.", "Row 17 has it.\nSo: 50000", "20000 + 30000 = 50000",
			},
			[]string{"", "5000", "50000.5", "-50000", "50,00", "50000 or 60000", "It is 50000 or 60000", "17", "50000,60000", "ORD-50000", "3\n50000", "fifty"},
		},
		{exactNumber, "17", []string{"17", "Employee 17 has 17"}, []string{"Employee 17 earns 12", "The salary of employee 17 is unknown."}},
		{exactNumber, "-4.25", []string{"-4.250", "−4.25", "It is -4.25."}, []string{"4.25", "-4"}},
		{exactNumber, "9007199254740993", []string{"9007199254740993"}, []string{"9007199254740992"}},
		{roundedNumber, "0.67", []string{"0.67", "0.6667", ".67"}, []string{"0.66", "0.7", "1"}},
		{yesNo, "true", []string{"true", "Yes.", "YES, it is", "1", "The value is `true`."}, []string{"false", "No", "yes or no", "not true", ""}},
		{yesNo, "NO", []string{"no", "**NO** - three are missing", "NO\n\nRows are missing."}, []string{"YES", "Nothing is wrong", "No problems found"}},
		{
			plainText, "Engineering",
			[]string{"engineering", `"Engineering"`, "Engineering.", "The department is Engineering.", "Engineering\nThat is row 4.", "**Answer:** Engineering"},
			[]string{"Sales", "Engineering or Sales", "It is not Engineering", "Sales Engineering", ""},
		},
		{plainText, "fix: it is slow", []string{"fix: it is slow", `The title is "fix: it is slow".`}, []string{"slow"}},
		{plainText, "Strip </think> tags", []string{"Strip </think> tags"}, []string{"tags"}},
		{plainText, "```go fences break", []string{"```go fences break\n"}, []string{""}},
		{plainText, "2025-01-09", []string{"January 9, 2025", "9 Jan 2025", "2025/01/09"}, []string{"2025-09-01", "January 2025"}},
		{plainText, "2025-01-09T10:00:00Z", []string{"2025-01-09 10:00:00", "2025-01-09T11:00:00+01:00"}, []string{"2025-01-09"}},
		{
			nameSet, "id, name, email",
			[]string{"id,name,email", "email, ID, name", `["id", "name", "email"]`, "The fields are:\n- `id`\n- `name`\n- `email`", "id, name, and email."},
			[]string{"id, name", "id, name, email, salary", "id, id, name, email"},
		},
	} {
		q := Question{Text: question, Answer: c.answer, kind: c.kind}
		for _, reply := range c.right {
			if !q.accepts(reply) {
				t.Errorf("%q is refused for %s", reply, c.answer)
			}
		}
		for _, reply := range c.wrong {
			if q.accepts(reply) {
				t.Errorf("%q is accepted for %s", reply, c.answer)
			}
		}
	}
}
