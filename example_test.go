package tribunal_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tribunal-review/tribunal"
)

func ExampleReview() {
	patch, err := os.Open("examples/shop/change.patch")
	if err != nil {
		log.Fatal(err)
	}
	defer patch.Close()

	result, err := tribunal.Review(context.Background(), tribunal.Options{
		Patch:       patch,
		ContextRoot: "examples/shop/head",
		Models:      []string{"builtin"},
		// With no HOME, no user config is read and nothing is stored.
		Environ: []string{"PATH=" + os.Getenv("PATH")},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict)
	for _, f := range result.Findings {
		fmt.Println(f.Severity, f.Where(), f.Title)
	}
	// Output:
	// blocked
	// high CHANGES.md:3 Unresolved merge conflict marker
	// high shop/refunds.py:1 apply_coupon is removed but still used
	// medium shop/settings.py:1 Possible secret in an added line (generic-api-key)
}
