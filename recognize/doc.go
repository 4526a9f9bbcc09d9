// Package recognize turns a crop of a face into log-likelihood ratios for the enrolled people.
//
// A face has two kinds of projection: overlapping blocks of its gradient map, and the verifier's embeddings
// of its regions. Each is sparsely coded over the shortlisted people's photos and over the background, a set of
// average faces; a block at every shift in a search window. The codes are pooled into nodes, and a boosted pair
// of discriminative graphs scores them. Without the verifier, the built-in descriptor's cosines take its place.
//
// All exported types are safe for concurrent use.
package recognize
