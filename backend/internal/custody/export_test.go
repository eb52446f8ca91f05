package custody

func (s *State) KeysForTest() keyring { return s.keys }
