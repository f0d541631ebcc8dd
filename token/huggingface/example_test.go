package huggingface_test

import (
	"fmt"
	"log"

	"github.com/tokpare/tokpare/token/huggingface"
)

func ExampleLoad() {
	qwen, err := huggingface.Load("Qwen3-8B/tokenizer.json")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(qwen.CountString(`{"id":1,"name":"Ada"}`))
}

func ExampleParse() {
	_, err := huggingface.Parse("bert", []byte(`{"model": {"type": "WordPiece"}}`))
	fmt.Println(err)
	// Output: bert:1:11: model: the model type WordPiece is not supported, so counts would not be exact
}
