package dense_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/tokpare/tokpare/dense"
)

type Issue struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	State  string `json:"state"`
	URL    string `json:"url"`
}

func issues() (list []Issue) {
	for i, title := range []string{"Crash on start", "Slow search", "Typo, page 2", "Dark mode", "Export to CSV", "Lost drafts", "Wrong total", "Broken link"} {
		list = append(list, Issue{651 + i, title, "open", fmt.Sprint("https://tracker.example.com/acme/shop/issues/", 651+i)})
	}
	return list
}

func ExampleMarshal() {
	text, err := dense.Marshal(issues())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(text))
	// Output:
	// # dense JSON: quotes optional; N rows = N objects; type T={..} gives T's keys and defaults, not its columns; `..${k}..` = text with that T's value of k
	// type item={number,title,state:open,url:`https://tracker.example.com/acme/shop/issues/${number}`}
	// [8 item rows: number,title
	// 651,Crash on start
	// 652,Slow search
	// 653,"Typo, page 2"
	// 654,Dark mode
	// 655,Export to CSV
	// 656,Lost drafts
	// 657,Wrong total
	// 658,Broken link
	// ]
}

func ExampleTemplates() {
	if err := dense.NewEncoder(os.Stdout, dense.Templates(false)).Encode(issues()[:6]); err != nil {
		log.Fatal(err)
	}
	// Output:
	// # dense JSON: quotes optional; N rows = N objects
	// [6 rows: number,title,state,url
	// 651,Crash on start,open,https://tracker.example.com/acme/shop/issues/651
	// 652,Slow search,open,https://tracker.example.com/acme/shop/issues/652
	// 653,"Typo, page 2",open,https://tracker.example.com/acme/shop/issues/653
	// 654,Dark mode,open,https://tracker.example.com/acme/shop/issues/654
	// 655,Export to CSV,open,https://tracker.example.com/acme/shop/issues/655
	// 656,Lost drafts,open,https://tracker.example.com/acme/shop/issues/656
	// ]
}

func ExampleUnmarshal() {
	const text = `type issue={number,title,state:open}
[2 issue rows: number,title
651,Crash on start
652,Slow search,state:closed
]`
	var list []Issue
	if err := dense.Unmarshal([]byte(text), &list); err != nil {
		log.Fatal(err)
	}
	fmt.Println(list[0].State, list[1].State)
	// Output: open closed
}

func ExampleFromJSON() {
	// So little data would not repay a legend, and stays JSON.
	if err := dense.FromJSON(os.Stdout, strings.NewReader(`{"id": 7, "price": 1.50}`)); err != nil {
		log.Fatal(err)
	}
	// Output: {"id":7,"price":1.50}
}

func ExampleToJSON() {
	const text = "*ada={id:1,name:Ada}\n{author:*ada,reviewer:*ada}"
	if err := dense.ToJSON(os.Stdout, strings.NewReader(text)); err != nil {
		log.Fatal(err)
	}
	// Output: {"author":{"id":1,"name":"Ada"},"reviewer":{"id":1,"name":"Ada"}}
}

func ExampleSyntaxError() {
	var list []Issue
	err := dense.Unmarshal([]byte("[3 rows: number,title\n651,Crash on start\n652,Slow sea"), &list)
	if syntax, ok := errors.AsType[*dense.SyntaxError](err); ok {
		fmt.Println(syntax.Line, syntax.Err)
	}
	// Output: 3 the table on line 1 declares 3 rows but the text ends after 2, with no ']'; was it cut off?
}
