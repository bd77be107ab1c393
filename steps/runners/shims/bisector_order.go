// Laid over the package under test when a -run pattern is too long for a command line.
package PACKAGE_test

import "os"

func init() {
	pattern, err := os.ReadFile(os.Getenv("BISECT_PATTERN"))
	if err == nil {
		os.Args = append([]string{os.Args[0], "-test.run=" + string(pattern)}, os.Args[1:]...)
		os.Unsetenv("BISECT_PATTERN")
	}
}
