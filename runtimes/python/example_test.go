package python_test

import (
	"context"
	"fmt"
	"log"

	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/runtimes/python/image"
)

func Example() {
	ctx := context.Background()
	if _, err := image.Build(ctx, image.Base, image.Options{}); err != nil { // quick after the first time
		log.Fatal(err)
	}
	pol, err := policy.Load("../../examples/sales/policy.yaml")
	if err != nil {
		log.Fatal(err)
	}
	py, err := python.New(ctx, python.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer py.Close()

	res, err := py.Run(ctx, python.Request{Code: "print(open('/data/sales.csv').readline())", Policy: pol})
	if err != nil {
		panic(err)
	}
	fmt.Println(res.Status, string(res.Stdout))
	// Output: ok month,region,units,revenue
}
