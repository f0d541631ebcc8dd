package reply_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/tokpare/tokpare/reply"
)

type Team struct {
	Users []struct {
		ID   int    `json:"id"`
		Name string `json:"name" description:"Family name first"`
		Role string `json:"role" enum:"admin,guest"`
	} `json:"users"`
}

func ExampleSchema_Prompt() {
	schema, err := reply.SchemaFor[Team]()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(schema.Prompt())
	// Output:
	// Reply with only a TOON block in this layout. Replace each <...> with a value and N with the number of items. One row per item. Quote text that has a comma or colon.
	// ```toon
	// users[N]{id,name,role}:
	//   <int>,<text>,<admin|guest>
	// ```
	// name: Family name first
}

func ExampleParse() {
	schema, err := reply.SchemaFor[Team]()
	if err != nil {
		log.Fatal(err)
	}
	result, err := reply.Parse("users[N]{id,name,role}:\n  1,Lovelace, Ada,admin", reply.Options{Schema: schema})
	if err != nil {
		log.Fatal(err)
	}
	var team Team
	if err := json.Unmarshal(result.JSON, &team); err != nil {
		log.Fatal(err)
	}
	fmt.Println(team)
	for _, fix := range result.Fixes {
		fmt.Println(fix)
	}
	// Output:
	// {[{1 Lovelace, Ada admin}]}
	// line 1: counted the items of a header that gave no number
	// line 2: read an unquoted delimiter as part of the only cell that can hold it
}

func ExampleError() {
	_, err := reply.Parse("crates[2]{w,h,d}:\n  4,5,6\n  7,8", reply.Options{})
	fmt.Println(err)
	// Output:
	// line 3, column 3: the row has 2 of the header's 3 cells; write every cell, with null for one that has no value
}

func ExampleSchema_Grammar() {
	schema, err := reply.ParseSchema([]byte(`{"type": "array", "items": {"enum": ["red", "green"]}, "maxItems": 2, "uniqueItems": true}`))
	if err != nil {
		log.Fatal(err)
	}
	grammar, err := schema.Grammar(reply.GrammarOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(grammar.Text)
	fmt.Println("not enforced:", grammar.Unenforced)
	// Output:
	// root ::= ("[]" | "[" ("1" "]: " choice | "2" "]: " choice "," choice)) "\n"?
	// choice ::= "red" | "green"
	// not enforced: [uniqueItems]
}

func ExampleSchema_Validate() {
	schema, err := reply.SchemaFor[Team]()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(schema.Validate([]byte(`{"users": [{"id": "1", "name": "Ada", "role": "admin"}]}`)))
	// Output:
	// line 1, column 19: users[0].id must be an integer, not "1"
}
