CREATE INDEX texts_search ON texts USING gin (array_to_tsvector(string_to_array(words, ' ')));
