BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	repository_id BIGINT NOT NULL, 
	repository TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	delivery TEXT NOT NULL, 
	policy TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	text TEXT NOT NULL, 
	details TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.opened from alice.','{"delivery": "bc090794-59fc-431b-9cc9-7c3893965f14"}');
INSERT INTO "audit" VALUES(2,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "245adc53-a22c-4a85-b2aa-b383b6851027"}');
INSERT INTO "audit" VALUES(3,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "10351848-aea0-47af-9755-3dac85fccaf5"}');
INSERT INTO "audit" VALUES(4,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','decision','','“stuff”: the title needs a change. Write it as `type: summary` or `type(scope): summary`. The type is one of: `feat`, `fix`, `docs`, `style`, `refactor`, `perf`, `test`, `build`, `ci`, `chore`, `revert`. Autofix is working on this.','{"head": "cec3eebf3ba6a5b319b2accd38e927630a6977ba", "title": "stuff", "generation": "2d7c1be6666e1a08486a6897f9241abbec6bf41d7b869085b41f2c02cabe59d3", "policy_sources": [], "autofix": "due"}');
INSERT INTO "audit" VALUES(5,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/validate to failure: The title needs a change','{"request": "POST /check-runs", "confirmed": true}');
INSERT INTO "audit" VALUES(6,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.opened from alice.','{"delivery": "bc090794-59fc-431b-9cc9-7c3893965f14"}');
INSERT INTO "audit" VALUES(7,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "245adc53-a22c-4a85-b2aa-b383b6851027"}');
INSERT INTO "audit" VALUES(8,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "10351848-aea0-47af-9755-3dac85fccaf5"}');
INSERT INTO "audit" VALUES(9,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for autofix, at $0.0004: 500 tokens in, 16 out.','{"agent": "autofix", "model": "gemini-3.8-flash", "prompt_version": "73c8b605599d", "cost_usd": 0.000435, "input_tokens": 500, "output_tokens": 16, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "a3b18d37512602cd57b28dc3ea6acb71380262b49690237eb23304ba70830639"}');
INSERT INTO "audit" VALUES(10,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','autofix called update_pr_title.','{"agent": "autofix", "tool": "update_pr_title", "refused": false}');
INSERT INTO "audit" VALUES(11,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for autofix, at $0.0005: 555 tokens in, 14 out.','{"agent": "autofix", "model": "gemini-3.8-flash", "prompt_version": "73c8b605599d", "cost_usd": 0.000469, "input_tokens": 555, "output_tokens": 14, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "a0232aaea963e74e12cbbc335e46b790f5febb48ce4096dd96f09ed79741573d"}');
INSERT INTO "audit" VALUES(12,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','autofix called final_result.','{"agent": "autofix", "tool": "final_result", "refused": false}');
INSERT INTO "audit" VALUES(13,1796115600.0,1001,'acme/api',1,'10351848-aea0-47af-9755-3dac85fccaf5','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Edited the title. The title is now “fix(auth): refresh expired sessions”.','{"request": "PATCH /pulls/1", "confirmed": true}');
INSERT INTO "audit" VALUES(14,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.opened from alice.','{"delivery": "bc090794-59fc-431b-9cc9-7c3893965f14"}');
INSERT INTO "audit" VALUES(15,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "245adc53-a22c-4a85-b2aa-b383b6851027"}');
INSERT INTO "audit" VALUES(16,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "10351848-aea0-47af-9755-3dac85fccaf5"}');
INSERT INTO "audit" VALUES(17,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.edited from pullwarden[bot].','{"delivery": "d63be391-666b-41a9-a892-5d2ca28537e8"}');
INSERT INTO "audit" VALUES(18,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','decision','','“fix(auth): refresh expired sessions”: title and description pass. Autofix has nothing to do.','{"head": "cec3eebf3ba6a5b319b2accd38e927630a6977ba", "title": "fix(auth): refresh expired sessions", "generation": "98a1f889b7f4e121860a1da08d7809b978a15d9c8ef7c62a9a3333c434a67436", "policy_sources": [], "autofix": "idle"}');
INSERT INTO "audit" VALUES(19,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/validate to success: Title and description pass','{"request": "PATCH /check-runs/1003", "confirmed": true}');
INSERT INTO "audit" VALUES(20,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.opened from alice.','{"delivery": "bc090794-59fc-431b-9cc9-7c3893965f14"}');
INSERT INTO "audit" VALUES(21,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "245adc53-a22c-4a85-b2aa-b383b6851027"}');
INSERT INTO "audit" VALUES(22,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "10351848-aea0-47af-9755-3dac85fccaf5"}');
INSERT INTO "audit" VALUES(23,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.edited from pullwarden[bot].','{"delivery": "d63be391-666b-41a9-a892-5d2ca28537e8"}');
INSERT INTO "audit" VALUES(24,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','decision','','Reviewing 1 file at cec3eeb (try 1), because the trigger is label.','{}');
INSERT INTO "audit" VALUES(25,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/review to running: Reviewing…','{"request": "POST /check-runs", "confirmed": true}');
INSERT INTO "audit" VALUES(26,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Reacted with eyes.','{"request": "POST /issues/1/reactions", "confirmed": true}');
INSERT INTO "audit" VALUES(27,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for correctness, at $0.0016: 1,790 tokens in, 64 out.','{"agent": "correctness", "model": "gemini-3.8-flash", "prompt_version": "007148b15387", "cost_usd": 0.001583, "input_tokens": 1790, "output_tokens": 64, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "f010db7abd6b0e06a3200b7781cddf6a44e9ae5d0757a57c7620feda07eb9163"}');
INSERT INTO "audit" VALUES(28,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','correctness called report_finding.','{"agent": "correctness", "tool": "report_finding", "refused": false}');
INSERT INTO "audit" VALUES(29,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for correctness, at $0.0014: 1,856 tokens in, 4 out.','{"agent": "correctness", "model": "gemini-3.8-flash", "prompt_version": "007148b15387", "cost_usd": 0.001407, "input_tokens": 1856, "output_tokens": 4, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "29645aee5a55b0141941c12efca628c3d055c40ba3015499d55cccce51bd9f9a"}');
INSERT INTO "audit" VALUES(30,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','correctness called final_result.','{"agent": "correctness", "tool": "final_result", "refused": false}');
INSERT INTO "audit" VALUES(31,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for security-review, at $0.0014: 1,801 tokens in, 4 out.','{"agent": "security-review", "model": "gemini-3.8-flash", "prompt_version": "e4ca738eab79", "cost_usd": 0.001366, "input_tokens": 1801, "output_tokens": 4, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "b0636f7d71d1e5ea2aae792cde4c42d12b9bd5f9366786b166b1ec3ba721dcaf"}');
INSERT INTO "audit" VALUES(32,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','security-review called final_result.','{"agent": "security-review", "tool": "final_result", "refused": false}');
INSERT INTO "audit" VALUES(33,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Posted a review with 1 inline comment.','{"request": "POST /pulls/1/reviews", "confirmed": true}');
INSERT INTO "audit" VALUES(34,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','finding','','Finding 69d882 at a.txt:1 is posted: An empty cart divides by zero.','{"id": "69d882", "path": "a.txt", "line": 1, "severity": "major", "category": "correctness", "confidence": 0.9, "title": "An empty cart divides by zero", "rationale": "With no prices, `len(prices)` is 0 and `mean` raises ZeroDivisionError.", "closing_note": "", "thumbs": [0, 0], "fate": "posted", "skills": ["correctness"]}');
INSERT INTO "audit" VALUES(35,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Reacted with rocket.','{"request": "POST /issues/1/reactions", "confirmed": true}');
INSERT INTO "audit" VALUES(36,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Took a reaction back.','{"request": "DELETE /issues/1/reactions/1005", "confirmed": true}');
INSERT INTO "audit" VALUES(37,1796115600.0,1001,'acme/api',1,'d63be391-666b-41a9-a892-5d2ca28537e8','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/review to neutral: 1 open finding (1 major)','{"request": "PATCH /check-runs/1004", "confirmed": true}');
INSERT INTO "audit" VALUES(38,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.opened from alice.','{"delivery": "3d32b3da-21e1-4372-a9d3-efcd83ed97f2"}');
INSERT INTO "audit" VALUES(39,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "3ad4a404-fca5-4be2-b815-409b7691038c"}');
INSERT INTO "audit" VALUES(40,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "e4f52abd-27f2-4efe-bdff-b12df9d06ee9"}');
INSERT INTO "audit" VALUES(41,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','decision','','“fix: unsure”: title and description pass. Autofix has nothing to do.','{"head": "e690cc22adcb9c8fd687127c3e517ee3296b6051", "title": "fix: unsure", "generation": "bc0f087d6e2a6c687677e9d0c5f0da180e24ca81d1ea7ff1b2fa01f0056d55d0", "policy_sources": [], "autofix": "idle"}');
INSERT INTO "audit" VALUES(42,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/validate to success: Title and description pass','{"request": "POST /check-runs", "confirmed": true}');
INSERT INTO "audit" VALUES(43,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.opened from alice.','{"delivery": "3d32b3da-21e1-4372-a9d3-efcd83ed97f2"}');
INSERT INTO "audit" VALUES(44,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "3ad4a404-fca5-4be2-b815-409b7691038c"}');
INSERT INTO "audit" VALUES(45,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "e4f52abd-27f2-4efe-bdff-b12df9d06ee9"}');
INSERT INTO "audit" VALUES(46,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','decision','','Reviewing 1 file at e690cc2 (try 1), because the trigger is label.','{}');
INSERT INTO "audit" VALUES(47,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/review to running: Reviewing…','{"request": "POST /check-runs", "confirmed": true}');
INSERT INTO "audit" VALUES(48,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Reacted with eyes.','{"request": "POST /issues/2/reactions", "confirmed": true}');
INSERT INTO "audit" VALUES(49,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for correctness, at $0.0016: 1,784 tokens in, 65 out.','{"agent": "correctness", "model": "gemini-3.8-flash", "prompt_version": "007148b15387", "cost_usd": 0.001582, "input_tokens": 1784, "output_tokens": 65, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "90bbb359416ebcc73a1dde1764294fdb98a1f400fb311349e31b70db8ee681df"}');
INSERT INTO "audit" VALUES(50,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','correctness called report_finding.','{"agent": "correctness", "tool": "report_finding", "refused": false}');
INSERT INTO "audit" VALUES(51,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for security-review, at $0.0014: 1,795 tokens in, 4 out.','{"agent": "security-review", "model": "gemini-3.8-flash", "prompt_version": "e4ca738eab79", "cost_usd": 0.001362, "input_tokens": 1795, "output_tokens": 4, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "536de08786bbe58d84c505a6a5e376da0ba0cf462627beadcf81f189c1f61fcd"}');
INSERT INTO "audit" VALUES(52,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for correctness, at $0.0014: 1,850 tokens in, 4 out.','{"agent": "correctness", "model": "gemini-3.8-flash", "prompt_version": "007148b15387", "cost_usd": 0.001403, "input_tokens": 1850, "output_tokens": 4, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "29645aee5a55b0141941c12efca628c3d055c40ba3015499d55cccce51bd9f9a"}');
INSERT INTO "audit" VALUES(53,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','security-review called final_result.','{"agent": "security-review", "tool": "final_result", "refused": false}');
INSERT INTO "audit" VALUES(54,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','correctness called final_result.','{"agent": "correctness", "tool": "final_result", "refused": false}');
INSERT INTO "audit" VALUES(55,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','finding','','Finding 69d882 at a.txt:1 is held: An empty cart divides by zero.','{"id": "69d882", "path": "a.txt", "line": 1, "severity": "major", "category": "correctness", "confidence": 0.65, "title": "An empty cart divides by zero", "rationale": "With no prices, `len(prices)` is 0 and `mean` raises ZeroDivisionError.", "closing_note": "", "thumbs": [0, 0], "fate": "held", "skills": ["correctness"]}');
INSERT INTO "audit" VALUES(56,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','decision','','Listed as held item ef20f2c56366. The reviewers were not confident enough.','{"hold": "ef20f2c56366", "reason": "confidence", "resolution": null}');
INSERT INTO "audit" VALUES(57,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Reacted with rocket.','{"request": "POST /issues/2/reactions", "confirmed": true}');
INSERT INTO "audit" VALUES(58,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Took a reaction back.','{"request": "DELETE /issues/2/reactions/1012", "confirmed": true}');
INSERT INTO "audit" VALUES(59,1796115600.0,1001,'acme/api',2,'e4f52abd-27f2-4efe-bdff-b12df9d06ee9','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/review to neutral: Awaiting a maintainer','{"request": "PATCH /check-runs/1011", "confirmed": true}');
CREATE TABLE charges (
	id INTEGER NOT NULL, 
	day INTEGER NOT NULL, 
	installation BIGINT NOT NULL, 
	repository_id BIGINT NOT NULL, 
	repository TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	attempt TEXT NOT NULL, 
	model TEXT NOT NULL, 
	amount BIGINT NOT NULL, 
	usage TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "charges" VALUES(1,20788,1,1001,'acme/api',1,'c9cfd9829c7700af','gemini-3.8-flash',435,'{"input_tokens":500,"output_tokens":16,"cache_read_tokens":0,"cache_write_tokens":0}');
INSERT INTO "charges" VALUES(2,20788,1,1001,'acme/api',1,'c9cfd9829c7700af','gemini-3.8-flash',469,'{"input_tokens":555,"output_tokens":14,"cache_read_tokens":0,"cache_write_tokens":0}');
INSERT INTO "charges" VALUES(3,20788,1,1001,'acme/api',1,'05e0808fb8d450a6','gemini-3.8-flash',1583,'{"input_tokens":1790,"output_tokens":64,"cache_read_tokens":0,"cache_write_tokens":0}');
INSERT INTO "charges" VALUES(4,20788,1,1001,'acme/api',1,'05e0808fb8d450a6','gemini-3.8-flash',1366,'{"input_tokens":1801,"output_tokens":4,"cache_read_tokens":0,"cache_write_tokens":0}');
INSERT INTO "charges" VALUES(5,20788,1,1001,'acme/api',1,'05e0808fb8d450a6','gemini-3.8-flash',1407,'{"input_tokens":1856,"output_tokens":4,"cache_read_tokens":0,"cache_write_tokens":0}');
INSERT INTO "charges" VALUES(6,20788,1,1001,'acme/api',2,'e2ddbf9f91853a7f','gemini-3.8-flash',1582,'{"input_tokens":1784,"output_tokens":65,"cache_read_tokens":0,"cache_write_tokens":0}');
INSERT INTO "charges" VALUES(7,20788,1,1001,'acme/api',2,'e2ddbf9f91853a7f','gemini-3.8-flash',1362,'{"input_tokens":1795,"output_tokens":4,"cache_read_tokens":0,"cache_write_tokens":0}');
INSERT INTO "charges" VALUES(8,20788,1,1001,'acme/api',2,'e2ddbf9f91853a7f','gemini-3.8-flash',1403,'{"input_tokens":1850,"output_tokens":4,"cache_read_tokens":0,"cache_write_tokens":0}');
CREATE TABLE held (
	id TEXT NOT NULL, 
	repository TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	installation BIGINT NOT NULL, 
	title TEXT NOT NULL, 
	url TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	priority INTEGER NOT NULL, 
	created_at DOUBLE NOT NULL, 
	decided BOOLEAN NOT NULL, 
	payload TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "held" VALUES('ef20f2c56366','acme/api',2,1,'fix: unsure','https://github.example/acme/api/pull/2','confidence',9,1796115600.0,0,'{"id":"ef20f2c56366","reason":"confidence","created_at":1796115600.0,"patch":"d5289c1f7165664111bab672411de37f18fd7c23f6e0519ee5244e1a76af0db5","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","findings":[{"id":"69d882","path":"a.txt","start_line":1,"line":1,"severity":"major","category":"correctness","confidence":0.65,"title":"An empty cart divides by zero","rationale":"With no prices, `len(prices)` is 0 and `mean` raises ZeroDivisionError.","quote":"bad","votes":{"correctness":0.65},"commit":"e690cc22adcb9c8fd687127c3e517ee3296b6051","in_diff":true}]}');
CREATE TABLE installations (
	id BIGINT NOT NULL, 
	paused_until DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "installations" VALUES(1,0.0);
CREATE TABLE intents (
	"key" TEXT NOT NULL, 
	delivery TEXT NOT NULL, 
	payload TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	used BOOLEAN NOT NULL, 
	PRIMARY KEY ("key", delivery)
);
INSERT INTO "intents" VALUES('acme/api#1','245adc53-a22c-4a85-b2aa-b383b6851027','{"wish":"label","delivery":"245adc53-a22c-4a85-b2aa-b383b6851027","by":"alice","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","subject":"pullwarden/autofix","reply_to":0,"findings":[],"note":""}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#1','10351848-aea0-47af-9755-3dac85fccaf5','{"wish":"label","delivery":"10351848-aea0-47af-9755-3dac85fccaf5","by":"alice","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","subject":"pullwarden/review","reply_to":0,"findings":[],"note":""}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#1/review','10351848-aea0-47af-9755-3dac85fccaf5','{"wish":"label","delivery":"10351848-aea0-47af-9755-3dac85fccaf5","by":"alice","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","subject":"pullwarden/review","reply_to":0,"findings":[],"note":""}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#1/review','245adc53-a22c-4a85-b2aa-b383b6851027','{"wish":"label","delivery":"245adc53-a22c-4a85-b2aa-b383b6851027","by":"alice","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","subject":"pullwarden/autofix","reply_to":0,"findings":[],"note":""}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#2','3ad4a404-fca5-4be2-b815-409b7691038c','{"wish":"label","delivery":"3ad4a404-fca5-4be2-b815-409b7691038c","by":"alice","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","subject":"pullwarden/autofix","reply_to":0,"findings":[],"note":""}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#2','e4f52abd-27f2-4efe-bdff-b12df9d06ee9','{"wish":"label","delivery":"e4f52abd-27f2-4efe-bdff-b12df9d06ee9","by":"alice","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","subject":"pullwarden/review","reply_to":0,"findings":[],"note":""}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#2/review','3ad4a404-fca5-4be2-b815-409b7691038c','{"wish":"label","delivery":"3ad4a404-fca5-4be2-b815-409b7691038c","by":"alice","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","subject":"pullwarden/autofix","reply_to":0,"findings":[],"note":""}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#2/review','e4f52abd-27f2-4efe-bdff-b12df9d06ee9','{"wish":"label","delivery":"e4f52abd-27f2-4efe-bdff-b12df9d06ee9","by":"alice","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","subject":"pullwarden/review","reply_to":0,"findings":[],"note":""}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#2','86cb0a66-cd9e-45e4-ba59-76b92cc03594','{"wish":"full-review","delivery":"86cb0a66-cd9e-45e4-ba59-76b92cc03594","by":"alice","head":"","subject":"","reply_to":0,"findings":[],"note":""}',1796115600.0,0);
CREATE TABLE notes (
	name TEXT NOT NULL, 
	value DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "notes" VALUES('created_at',1796115600.0);
INSERT INTO "notes" VALUES('swept:1',1796115600.0);
INSERT INTO "notes" VALUES('swept:',1796115600.0);
CREATE TABLE open_pulls (
	repository_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	repository TEXT NOT NULL, 
	installation BIGINT NOT NULL, 
	head_sha TEXT NOT NULL, 
	watch TEXT NOT NULL, 
	PRIMARY KEY (repository_id, number)
);
INSERT INTO "open_pulls" VALUES(1001,1,'acme/api',1,'cec3eebf3ba6a5b319b2accd38e927630a6977ba','{"fingerprint":"a60d2aea897e01ad44ce9a2d38a3ae6a266d45a5d68c55d4643697cd284a0afc","base":"af5570f5a1810b7af78caf4bc70a660f0df51e42baf91d4de5b2328de0e83dfc","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","draft":false,"trigger":"7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e"}');
INSERT INTO "open_pulls" VALUES(1001,2,'acme/api',1,'e690cc22adcb9c8fd687127c3e517ee3296b6051','{"fingerprint":"49cf602e1650237c9e9f0f5d25af344bdb9e717ccf54611faaecb7de3b24936b","base":"af5570f5a1810b7af78caf4bc70a660f0df51e42baf91d4de5b2328de0e83dfc","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","draft":false,"trigger":"7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e"}');
CREATE TABLE queue (
	"key" TEXT NOT NULL, 
	step TEXT NOT NULL, 
	installation BIGINT NOT NULL, 
	delivery TEXT NOT NULL, 
	due DOUBLE, 
	token TEXT, 
	dirty BOOLEAN NOT NULL, 
	causes TEXT NOT NULL, 
	background BOOLEAN NOT NULL, 
	enqueued_at DOUBLE NOT NULL, 
	tries INTEGER NOT NULL, 
	error TEXT, 
	holding TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "queue" VALUES('sweep:','sweep',0,'',1796116500.0,NULL,0,'',0,1796115600.0,0,NULL,NULL);
INSERT INTO "queue" VALUES('acme/api#2','validate',1,'86cb0a66-cd9e-45e4-ba59-76b92cc03594',1796115600.0,NULL,1,'86cb0a66-cd9e-45e4-ba59-76b92cc03594	issue_comment.created from alice
',0,1796115600.0,0,NULL,NULL);
CREATE TABLE records (
	repository_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	step TEXT NOT NULL, 
	payload TEXT NOT NULL, 
	PRIMARY KEY (repository_id, number, step)
);
INSERT INTO "records" VALUES(1001,1,'autofix','{"attempts":{"2d7c1be6666e1a08486a6897f9241abbec6bf41d7b869085b41f2c02cabe59d3":1,"98a1f889b7f4e121860a1da08d7809b978a15d9c8ef7c62a9a3333c434a67436":1},"lifetime_attempts":1,"edits":[{"field":"title","text":"fix(auth): refresh expired sessions","by":"gemini-3.8-flash","previous_title":"stuff"}],"edited_at":1796115600.0,"model":"gemini-3.8-flash","reasoning":"The diff mends a fault."}');
INSERT INTO "records" VALUES(1001,1,'review','{"review":{"patch":"d5289c1f7165664111bab672411de37f18fd7c23f6e0519ee5244e1a76af0db5","at":{"merge_base":"df830bdb9218b984979bcac304fd45198f3d2432","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba"},"base_ref":"main","policy":"7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e","stage":"published","tries":1,"posted":1,"finished_skills":["correctness","security-review"],"category":{"name":"bug fix","reason":"its title says so"},"coverage":{"files":1,"analysers":["detect-secrets"]},"spend":{"models":["gemini-3.8-flash"],"usage":{"input_tokens":5447,"output_tokens":72},"cost":4356,"by_skill":{"correctness":2990,"security-review":1366}}},"baseline":{"merge_base":"df830bdb9218b984979bcac304fd45198f3d2432","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba"},"findings":[{"id":"69d882","path":"a.txt","start_line":1,"line":1,"severity":"major","category":"correctness","confidence":0.9,"title":"An empty cart divides by zero","rationale":"With no prices, `len(prices)` is 0 and `mean` raises ZeroDivisionError.","quote":"bad","votes":{"correctness":0.9},"commit":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","in_diff":true}],"published":1,"automatic":1,"answered":["10351848-aea0-47af-9755-3dac85fccaf5","245adc53-a22c-4a85-b2aa-b383b6851027"],"labelled_head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba"}');
INSERT INTO "records" VALUES(1001,2,'review','{"review":{"patch":"d5289c1f7165664111bab672411de37f18fd7c23f6e0519ee5244e1a76af0db5","at":{"merge_base":"df830bdb9218b984979bcac304fd45198f3d2432","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051"},"base_ref":"main","policy":"7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e","stage":"published","tries":1,"finished_skills":["security-review","correctness"],"category":{"name":"bug fix","reason":"its title says so"},"coverage":{"files":1,"analysers":["detect-secrets"]},"spend":{"models":["gemini-3.8-flash"],"usage":{"input_tokens":5429,"output_tokens":73},"cost":4347,"by_skill":{"security-review":1362,"correctness":2985}}},"holds":[{"id":"ef20f2c56366","reason":"confidence","created_at":1796115600.0,"patch":"d5289c1f7165664111bab672411de37f18fd7c23f6e0519ee5244e1a76af0db5","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","findings":[{"id":"69d882","path":"a.txt","start_line":1,"line":1,"severity":"major","category":"correctness","confidence":0.65,"title":"An empty cart divides by zero","rationale":"With no prices, `len(prices)` is 0 and `mean` raises ZeroDivisionError.","quote":"bad","votes":{"correctness":0.65},"commit":"e690cc22adcb9c8fd687127c3e517ee3296b6051","in_diff":true}]}],"published":1,"automatic":1,"answered":["3ad4a404-fca5-4be2-b815-409b7691038c","e4f52abd-27f2-4efe-bdff-b12df9d06ee9"],"labelled_head":"e690cc22adcb9c8fd687127c3e517ee3296b6051"}');
CREATE TABLE repositories (
	id BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	installation BIGINT NOT NULL, 
	since DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "repositories" VALUES(1001,'acme/api',1,1796115600.0);
CREATE TABLE set_aside (
	source TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	reason TEXT NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (source)
);
CREATE TABLE tallies (
	name TEXT NOT NULL, 
	day INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	amount BIGINT NOT NULL, 
	PRIMARY KEY (name, day, "key")
);
INSERT INTO "tallies" VALUES('spend-by-model',20788,'gemini-3.8-flash',9607);
INSERT INTO "tallies" VALUES('spend-by-repository',20788,'acme/api',9607);
INSERT INTO "tallies" VALUES('acceptance',0,'band 0.9 open',1);
INSERT INTO "tallies" VALUES('acceptance',0,'skill correctness open',1);
INSERT INTO "tallies" VALUES('reviews',20788,'passed',1);
INSERT INTO "tallies" VALUES('reviews',20788,'held',1);
CREATE TABLE transcripts (
	digest TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (digest)
);
CREATE INDEX audit_name ON audit (repository, id);
CREATE INDEX audit_pull ON audit (repository_id, number, id);
CREATE INDEX charges_day ON charges (day, installation);
CREATE INDEX charges_pull ON charges (repository_id, number);
CREATE INDEX held_order ON held (priority, created_at, id);
CREATE INDEX open_pulls_head ON open_pulls (repository_id, head_sha);
CREATE INDEX open_pulls_name ON open_pulls (repository);
CREATE INDEX queue_claim ON queue (step, background, installation, due);
CREATE UNIQUE INDEX queue_holding ON queue (holding);
CREATE INDEX ix_repositories_installation ON repositories (installation);
CREATE INDEX ix_set_aside_at ON set_aside (at);
CREATE INDEX ix_transcripts_at ON transcripts (at);
CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
CREATE TRIGGER audit_no_replace BEFORE INSERT ON audit WHEN EXISTS (SELECT 1 FROM audit WHERE id = NEW.id) BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
COMMIT;
