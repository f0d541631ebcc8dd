package token_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/tokpare/tokpare/token/cl100k"
	"github.com/tokpare/tokpare/token/o200k"
)

func Example() {
	const text = "こんにちは、世界"
	fmt.Println(o200k.Encoding().Name(), o200k.Encoding().CountString(text))
	fmt.Println(cl100k.Encoding().Name(), cl100k.Encoding().CountString(text))
	// Output:
	// o200k_base 3
	// cl100k_base 5
}

func ExampleEncoding_Count() {
	fmt.Println(o200k.Encoding().Count([]byte(`{"id":1,"name":"Ada"}`)))
	// Output: 9
}

func ExampleEncoding_CountReader() {
	n, err := o200k.Encoding().CountReader(strings.NewReader("Hello, world!"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(n)
	// Output: 4
}

func ExampleEncoding_Tokens() {
	for token := range o200k.Encoding().Tokens([]byte(`{"userId":12345}`)) {
		fmt.Printf("[%s]", token)
	}
	// Output: [{"][user][Id][":][123][45][}]
}
