// Package recognize turns a grey crop of a face into log-likelihood ratios for the enrolled people.
//
// A face has two kinds of projection: overlapping blocks of its gradient map, and a learned descriptor.
// Each block is sparsely coded over the blocks of the likeliest people's photos, at every shift in a
// search window, and over those of average faces that stand for nobody. The class residuals and the
// descriptor's cosines are pooled into nodes, and a boosted pair of discriminative graphs scores them.
//
// All exported types are safe for concurrent use.
package recognize
