// Package recognize turns a crop of a face into log-likelihood ratios for the enrolled people.
//
// A face has two kinds of projection: overlapping blocks of its gradient map, and a learned embedding.
// Each block is sparsely coded over the blocks of the shortlisted people's photos, at every shift in a
// search window, and over those of the background, a set of average faces. The class residuals and the
// embedding's cosines are pooled into nodes, and a boosted pair of discriminative graphs scores them.
//
// All exported types are safe for concurrent use.
package recognize
