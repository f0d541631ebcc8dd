package repair

import "strings"

// This file knows what models say around an answer, in English. A phrase is
// only ever further evidence: where it is missed, a line is refused or quoted.

var (
	label = pattern(`(?i)^[*_#> ]*((my|the|final|corrected|updated|extracted|json|toon|structured|formatted|action|tool)[ _])*` +
		`(answer|output|results?|response|json|toon|assistant|solution|reply|input|data)[*_]*$`)
	remark = pattern(`(?i)^[*_( ]*(notes?|n\.?b\.?|p\.?s\.?|please note|explanation|reason|reasoning|action|observation|rationale|thought|thinking|analysis|assumptions?|caveats?|disclaimer|` +
		`sources?|references?|tip|hint|important|warning|confidence|correction|edit|update)[*_]*$`)
	pleasantry = pattern(`(?i)^[*_( ]*((i )?hope (this|that|it)|thanks|thank you|let me know|feel free|please|enjoy|cheers|((best|kind) )?regards|good luck|` +
		`happy to|glad to|have a (good|nice|great)|anything else|that'?s (all|it)|that is (all|it)|here('s| is| are| you go| it is)|sure|certainly|of course|okay|(all )?done)($|[ ,.!])`)
	inability = pattern(`(?i)^\W*(sorry|apologies|unfortunately|as an ai)\b|\b(i|we)(['’]m| am| are| was)? (sorry|afraid|apologi[sz]e|unable|not able|cannot|can['’]?t|` +
		`could ?n['’o]t|do ?n['’o]t (have|know)|won['’]t|will not|must decline|need more)\b|^(unable to|cannot|can['’]t|could not)\b`)
	negation  = pattern(`(?i)^(no|not|nothing|none) `)
	example   = pattern(`(?i)\b(such as|e\.g\.|for (example|instance)|looks? like|(something|reply|answer|one) like|(format|form|shape|template)( (of|is|would be))?|would (be|return))[,:]?$`)
	aside     = pattern(`(?i)(^your (json|input)|\b(not|maybe|perhaps))$`)
	delivery  = pattern(`(?i)^(here('s| is| are) .* format|the (result|output|answer|json) would be):?$`)
	thought   = pattern(`^(Thinking|Thought|Reasoning)$`)
	hedge     = pattern(`(?i)^(might|may|could|would|is (not|invalid|wrong|incorrect))\b`)
	statement = pattern(`(?i)(\b(is|are|be|gives?|returns?|get)|[=→])$`)

	correction = pattern(`(?i)(^|[.!?] )[-*_(\[/# ]*(wait\b ?([,.!:…—-]|no|i |that|a |$)|(edit|update|korrektur|correcci[oó]n|correzione|correção)\W*:|更正|訂正|oops|whoops|actually|correction|erratum|hmm+|hold on|no,|sorry|apologies|scratch that|on second thought)|` +
		`\b(i meant|my (mistake|bad)|i (made|see) (a|an) (mistake|error|typo)|i (forgot|missed|misread|miscounted)|(ignore|disregard) (that|the above)|` +
		`(that|this|above)('s| is| was) (wrong|incorrect|not (right|correct))|should (have been|actually|really)|(is|was) actually)\b|` +
		`\bshould (be|read):? (["'\d]|\S+,? (not|instead|rather))|\d, not \d`)
	retraction = pattern(`(?i)^\W*(wait[,.!]|oops|correction)|\b(i meant|my mistake)\b`)
	courtesy   = pattern(`(?i)^((sorry|apologies) (for|about) the (delay|wait)|no, thank you)[.!]?$`)
	signOff    = pattern(`[^:,|\t"] (I )?(Hope (this|that) helps|Let me know if)[^"]*$`)
	heading    = pattern(`(?i)^\W*(\w+ )?(name|person|user|item|id|title|town|city|location|place|country|date|time|type|status|value|key|field|column|description|amount|label|` +
		`nom|nombre|nome|ville|ciudad|città|cidade|stadt|ort|pays|país|land|datum|fecha|valeur|valor|wert) ?\d?\W*$`)

	ellipsis = pattern(`^[-#/(\[ ]*(\.\.\.|…|⋮)[.…,|\t )\]]*$|^[(\[]?(?i:etc\.?|and so on\.*)[)\]]?$`)
	omission = pattern(`(?i)^[-#/(\[ ]*(\.\.\.|…)|\b\d+ (more|other|further|additional)\b|\b(omitted|truncated|and so on)\b|` +
		`\b(more|remaining|rest of the) (rows|items|entries|records)\b[^?!]*$`)
	confession = pattern(`(?i)^[(\[, ]*(\.\.\.|…)|\b(omitted|truncated|for brevity)\b`)
	denial     = pattern(`(?i)\b(no|not|none|nothing)\b[\w ]* (omitted|truncated)\b`)
	offer      = pattern(`(?i)\b(if you|let me know|would you)\b`)
)

// isLabel reports whether the words before a colon announce the answer, as "Output" does.
func (r *reply) isLabel(key string) bool {
	return len(key) < 60 && label().MatchString(key) && !r.want.declares(key)
}

// isRemark reports whether the words before a colon announce talk, as "Note" does.
func isRemark(key string) bool {
	return len(key) < 30 && startsSentence(key) && remark().MatchString(key)
}

func isPleasantry(text string) bool { return pleasantry().MatchString(text) }

// declines reports whether text says that there will be no answer.
func declines(text string) bool { return inability().MatchString(text) }

func denies(text string) bool { return negation().MatchString(text) }

// isExample reports whether the words before a value say that it is not the answer.
func isExample(lead string) bool {
	return example().MatchString(lead) && !strings.HasSuffix(lead, "format:") && !delivery().MatchString(lead) || aside().MatchString(lead) || declines(lead) && !endsSentence(lead)
}

// isStatement reports whether the words before a value assert it, as "The primes are" does.
func isStatement(lead string) bool { return statement().MatchString(lead) }

// corrects reports whether talk after an answer takes some of it back.
func corrects(text string) bool {
	at := correction().FindStringIndex(text)
	if at == nil {
		return false
	}
	if courtesy().MatchString(text) {
		return false
	}
	offered := offer().FindStringIndex(text)
	return offered == nil || offered[0] > at[1]+2
}

// admitsLoss reports whether talk after an answer says that data was left out of it.
func admitsLoss(text string) bool {
	if confession().MatchString(text) {
		return !denial().MatchString(text)
	}
	return omission().MatchString(text) && !offer().MatchString(text)
}
