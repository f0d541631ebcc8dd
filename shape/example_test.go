package shape_test

import (
	"context"
	"fmt"
	"regexp"

	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

// A program lists its tools, caps a result, and answers the model's call for the rest.
func Example() {
	policy, err := shape.ParsePolicy([]byte("version: 1\ndefault: {format: toon, limit: 2}"))
	if err != nil {
		panic(err)
	}
	ctx, shaper := context.Background(), shape.New(policy, o200k.Encoding(), shape.Options{})

	tools := shaper.Tools(ctx, shape.Call{}, []byte(`[{"name":"list_users"}]`))
	fmt.Printf("%s\n", regexp.MustCompile(`"name":"\w+"`).FindAll(tools.Output, -1))

	users := []byte(`[{"id":1,"name":"Ada"},{"id":2,"name":"Bram"},{"id":3,"name":"Cy"}]`)
	page := shaper.Text(ctx, shape.Call{Tool: "list_users"}, users)
	fmt.Printf("%s\n", page.Output)

	arguments := regexp.MustCompile(`\{"handle".*\}`).Find(page.Output) // as a model would copy them
	_, rest := shaper.Intercept(ctx, shape.Call{Tool: "tokpare_more", Arguments: arguments})
	fmt.Printf("%s\n", rest.Output)
	// Output:
	// ["name":"list_users" "name":"tokpare_more"]
	// [2]{id,name}:
	//   1,Ada
	//   2,Bram
	// [records 1-2 of 3; call tokpare_more {"handle":"g5ayl4bxw7mlimh3","offset":2} for more]
	// {"content":[{"type":"text","text":"[1]{id,name}:\n  3,Cy"},{"type":"text","text":"[records 3-3 of 3]"}]}
}
