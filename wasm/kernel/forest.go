package kernel

// Keys is for ForestKeys, which writes forest.Key of Count floats, rounded up to a multiple of 4.
type Keys[T any] struct{ Out, In, Count T }

// Walk is for ForestWalk. It walks Rows rows of keys through Groups groups of forest.Lanes trees,
// whose roots start at Roots, and adds the leaves' float32 weights to each row of Out.
type Walk[T any] struct {
	Out, OutStep, Keys, KeysStep, Rows T
	Roots, Groups, Chunks, Weights     T
}
