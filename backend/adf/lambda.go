package adf

import (
	"cmp"
	"path"
	"strings"

	"keyward/backend/config"
)

// LambdaFile is the file in a reference of the form path:function.
func LambdaFile(lambda string) string {
	if at := strings.LastIndexByte(lambda, ':'); at >= 0 {
		return lambda[:at]
	}
	return lambda
}

// SplitLambda is a reference's file and function, which is main if none is named.
func SplitLambda(lambda string) (file, function string) {
	file = LambdaFile(lambda)
	return file, cmp.Or(strings.TrimPrefix(lambda[len(file):], ":"), "main")
}

// referencedPaths are the workspace paths that a lambda or a shell line could
// mean. It errs towards too many, since each only adds a file to the review.
func (s *Snapshot) referencedPaths() map[string]bool {
	paths := map[string]bool{}
	add := func(written string) {
		if written != "" {
			paths[written], paths[path.Clean("/" + written)[1:]] = true, true
		}
	}
	lambdas, words := config.Mentions(s.Config)
	for _, lambda := range lambdas {
		add(LambdaFile(lambda))
	}
	for _, word := range words {
		add(word)
	}
	for _, timer := range s.Timers {
		add(LambdaFile(timer.Lambda))
	}
	return paths
}
