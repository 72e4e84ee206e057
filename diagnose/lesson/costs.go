package lesson

// TODO figures
func costFigures() map[string]Figure { return map[string]Figure{} }
