package toon_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/tokpare/tokpare/toon"
)

type Buoy struct {
	ID    uint64  `json:"id"`
	Name  string  `json:"name"`
	Depth float64 `json:"depth"`
}

func ExampleMarshal() {
	text, err := toon.Marshal(map[string][]Buoy{"buoys": {{18446744073709551615, "North cape", 61.5}, {2, "Reef, inner", 4}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(text))
	// Output:
	// buoys[2]{id,name,depth}:
	//   18446744073709551615,North cape,61.5
	//   2,"Reef, inner",4
}

func ExampleUnmarshal() {
	var buoys []Buoy
	err := toon.Unmarshal([]byte("[2]{id,depth}:\n  1,61.5\n  2,shallow"), &buoys)
	if misfit, ok := errors.AsType[*toon.TypeError](err); ok {
		fmt.Println(misfit.Line, misfit.Path)
	}
	fmt.Println(err)
	fmt.Println(buoys[0].Depth)
	// Output:
	// 3 [1].depth
	// toon: line 3, column 5, at [1].depth: cannot decode the string "shallow" into float64
	// 61.5
}

func ExampleRows() {
	reply := strings.NewReader("buoys[3]{id,name}:\n  1,North cape\n  2,Reef\n") // cut off
	for buoy, err := range toon.Rows[Buoy](toon.NewDecoder(reply), "buoys") {
		if err != nil {
			fmt.Println(err)
			break
		}
		fmt.Println(buoy.Name)
	}
	// Output:
	// North cape
	// Reef
	// toon: line 1, column 6, at buoys: the header declares 3 rows but has 2
}

func ExampleFromJSON() {
	input := strings.NewReader(`{"tags":["a,b","c"],"rate":0.12345678901234567890123}`)
	if err := toon.FromJSON(os.Stdout, input, toon.Delimiter('|')); err != nil {
		log.Fatal(err)
	}
	// Output:
	// tags[2|]: a,b|c
	// rate: 0.12345678901234567890123
}

func ExampleToJSON() {
	if err := toon.ToJSON(os.Stdout, strings.NewReader("[2]{id,at{lat,lon}}:\n  1,61.5,4\n  2,62,-3.25")); err != nil {
		log.Fatal(err)
	}
	// Output: [{"id":1,"at":{"lat":61.5,"lon":4}},{"id":2,"at":{"lat":62,"lon":-3.25}}]
}
