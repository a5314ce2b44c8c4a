CREATE VIRTUAL TABLE search USING fts5 (
  run_word, words, content = texts, content_rowid = seq, tokenize = ascii, detail = none, columnsize = 0
);
CREATE TRIGGER texts_inserted AFTER INSERT ON texts BEGIN
  INSERT INTO search (rowid, run_word, words) VALUES (new.seq, new.run_word, new.words);
END;
CREATE TRIGGER texts_deleted AFTER DELETE ON texts BEGIN
  INSERT INTO search (search, rowid, run_word, words) VALUES ('delete', old.seq, old.run_word, old.words);
END;
