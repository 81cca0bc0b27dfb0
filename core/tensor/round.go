package tensor

// DivideUp is the number of units that cover count. It does not check for overflow.
func DivideUp(count, unit int) int { return (count + unit - 1) / unit }

// RoundUp is the first multiple of unit that covers count.
func RoundUp(count, unit int) int { return DivideUp(count, unit) * unit }
