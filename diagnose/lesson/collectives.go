package lesson

// TODO lessons
func collectiveFigures() map[string]Figure { return map[string]Figure{} }
