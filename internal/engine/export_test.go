package engine

func (p *Pass) EvidenceKey() string { return p.evidenceKey() }
