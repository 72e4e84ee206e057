package bundle

func admit(*Bundle) error { return nil }
