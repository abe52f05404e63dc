package flows_test

// navigating is the header that tells a browser from a script.
var navigating = []string{"Sec-Fetch-Mode", "navigate"}
