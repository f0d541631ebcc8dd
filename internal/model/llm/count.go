package llm

import "context"

// CountInput returns what the provider counts for text. For a hosted provider
// that is a whole request with text as its one message, so it includes a fixed
// overhead. The model is not run.
func (c *Client) CountInput(ctx context.Context, text string) (int, error) {
	path, body, err := c.countRequest(ctx, text)
	if err != nil {
		return 0, err
	}
	var tokens int
	err = c.post(ctx, path, body, func(data []byte) error {
		var response struct {
			InputTokens int     `json:"input_tokens"` // OpenAI, Anthropic
			TotalTokens int     `json:"totalTokens"`  // Gemini
			Tokens      []int32 `json:"tokens"`       // llama.cpp, vLLM
		}
		if err := unmarshal(data, &response); err != nil {
			return err
		}
		if tokens = max(response.InputTokens, response.TotalTokens, len(response.Tokens)); tokens == 0 && text != "" {
			return malformed(data)
		}
		return nil
	})
	return tokens, err
}

func (c *Client) countRequest(ctx context.Context, text string) (path string, body object, err error) {
	name, server := c.model.Name, c.model.Provider
	if server == openAI && !c.official {
		c.probes.mu.Lock()
		server = c.identify(ctx)
		c.probes.mu.Unlock()
	}
	switch server {
	case openAI:
		return "responses/input_tokens", object{"model": name, "input": text}, nil
	case anthropic:
		return "messages/count_tokens", object{"model": name, "messages": []object{{"role": User, "content": text}}}, nil
	case gemini:
		return geminiPath(name, "countTokens"), object{"contents": []object{{"role": User, "parts": []object{{"text": text}}}}}, nil
	case llamaCPP:
		return "../tokenize", object{"model": name, "content": text, "add_special": false, "parse_special": false}, nil
	case vLLM:
		return "../tokenize", object{"model": name, "prompt": text, "add_special_tokens": false}, nil
	}
	return "", nil, errorf(Unsupported, "%s cannot count tokens; name the model's tokenizer.json instead", server)
}
