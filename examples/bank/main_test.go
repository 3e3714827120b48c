package main

func Example() {
	main()
	// Output:
	// [value] 1330.46
	// invalid_arguments invalid arguments: from and to must be different accounts
	// invalid_arguments invalid arguments: amount: must be at most 50000; to: is required
	// pending_approval
	// from: "00420017"
	// to: "00990001"
	// amount: 1330.46
	// ok "sent 1330.46 from 00420017 to 00990001"
	// not_found
	// ok "verified"
	// ok "refunded order 7 to user-17"
	// not_found
}
