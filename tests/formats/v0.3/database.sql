BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0017');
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
INSERT INTO "audit" VALUES(1,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.opened from alice.','{"delivery": "643bc3fb-4f6a-42bf-86f2-eea955feffc5"}');
INSERT INTO "audit" VALUES(2,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "2da7409a-0a78-489d-828e-48d3a51809aa"}');
INSERT INTO "audit" VALUES(3,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "03e7bfd1-e6de-47e2-a44f-c15403e63917"}');
INSERT INTO "audit" VALUES(4,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','decision','','“stuff”: the title needs a change. Write it as `type: summary` or `type(scope): summary`. The type is one of: `feat`, `fix`, `docs`, `style`, `refactor`, `perf`, `test`, `build`, `ci`, `chore`, `revert`. Autofix is working on this.','{"head": "cec3eebf3ba6a5b319b2accd38e927630a6977ba", "title": "stuff", "generation": "2d7c1be6666e1a08486a6897f9241abbec6bf41d7b869085b41f2c02cabe59d3", "policy_sources": [], "autofix": "due", "public": true}');
INSERT INTO "audit" VALUES(5,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/validate to failure: The title needs a change','{"request": "POST /check-runs", "confirmed": true}');
INSERT INTO "audit" VALUES(6,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.opened from alice.','{"delivery": "643bc3fb-4f6a-42bf-86f2-eea955feffc5"}');
INSERT INTO "audit" VALUES(7,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "2da7409a-0a78-489d-828e-48d3a51809aa"}');
INSERT INTO "audit" VALUES(8,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "03e7bfd1-e6de-47e2-a44f-c15403e63917"}');
INSERT INTO "audit" VALUES(9,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for autofix, at $0.0005: 548 tokens in, 16 out.','{"agent": "autofix", "model": "gemini-3.8-flash", "prompt_version": "dc15abe20e24", "cost_usd": 0.000471, "input_tokens": 548, "output_tokens": 16, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "b035c5f52dee07f2052f415f9b08951851162c7979143b9316e4bd95f7a3a819"}');
INSERT INTO "audit" VALUES(10,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','autofix called update_pr_title.','{"agent": "autofix", "tool": "update_pr_title", "refused": false}');
INSERT INTO "audit" VALUES(11,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for autofix, at $0.0005: 603 tokens in, 14 out.','{"agent": "autofix", "model": "gemini-3.8-flash", "prompt_version": "dc15abe20e24", "cost_usd": 0.000505, "input_tokens": 603, "output_tokens": 14, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "a0232aaea963e74e12cbbc335e46b790f5febb48ce4096dd96f09ed79741573d"}');
INSERT INTO "audit" VALUES(12,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','autofix called final_result.','{"agent": "autofix", "tool": "final_result", "refused": false}');
INSERT INTO "audit" VALUES(13,1796115600.0,1001,'acme/api',1,'03e7bfd1-e6de-47e2-a44f-c15403e63917','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Edited the title, making the title “fix(auth): refresh expired sessions”.','{"request": "PATCH /pulls/1", "confirmed": true}');
INSERT INTO "audit" VALUES(14,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.opened from alice.','{"delivery": "643bc3fb-4f6a-42bf-86f2-eea955feffc5"}');
INSERT INTO "audit" VALUES(15,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "2da7409a-0a78-489d-828e-48d3a51809aa"}');
INSERT INTO "audit" VALUES(16,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "03e7bfd1-e6de-47e2-a44f-c15403e63917"}');
INSERT INTO "audit" VALUES(17,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.edited from pullwarden[bot].','{"delivery": "a7acbce3-0b36-4a66-897a-7a72d374e808"}');
INSERT INTO "audit" VALUES(18,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','decision','','“fix(auth): refresh expired sessions”: title and description pass. Autofix has nothing to do.','{"head": "cec3eebf3ba6a5b319b2accd38e927630a6977ba", "title": "fix(auth): refresh expired sessions", "generation": "98a1f889b7f4e121860a1da08d7809b978a15d9c8ef7c62a9a3333c434a67436", "policy_sources": [], "autofix": "idle", "public": true}');
INSERT INTO "audit" VALUES(19,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/validate to success: Title and description pass','{"request": "PATCH /check-runs/1005", "confirmed": true}');
INSERT INTO "audit" VALUES(20,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.opened from alice.','{"delivery": "643bc3fb-4f6a-42bf-86f2-eea955feffc5"}');
INSERT INTO "audit" VALUES(21,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "2da7409a-0a78-489d-828e-48d3a51809aa"}');
INSERT INTO "audit" VALUES(22,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "03e7bfd1-e6de-47e2-a44f-c15403e63917"}');
INSERT INTO "audit" VALUES(23,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.edited from pullwarden[bot].','{"delivery": "a7acbce3-0b36-4a66-897a-7a72d374e808"}');
INSERT INTO "audit" VALUES(24,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','decision','','Reviewing 1 file at cec3eeb (try 1), because the trigger is label.','{"check": "pullwarden/review", "public": true}');
INSERT INTO "audit" VALUES(25,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/review to running: Reviewing…','{"request": "POST /check-runs", "confirmed": true}');
INSERT INTO "audit" VALUES(26,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Reacted with eyes.','{"request": "POST /issues/1/reactions", "confirmed": true}');
INSERT INTO "audit" VALUES(27,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for security-review, at $0.0016: 2,134 tokens in, 4 out.','{"agent": "security-review", "model": "gemini-3.8-flash", "prompt_version": "a1bf47607dd6", "cost_usd": 0.001616, "input_tokens": 2134, "output_tokens": 4, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "0903c9fd67805825e2cfb1a8e6deb662760e712a704b7ef1031f1c9fb989f631"}');
INSERT INTO "audit" VALUES(28,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','security-review called final_result.','{"agent": "security-review", "tool": "final_result", "refused": false}');
INSERT INTO "audit" VALUES(29,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for correctness, at $0.0018: 2,141 tokens in, 64 out.','{"agent": "correctness", "model": "gemini-3.8-flash", "prompt_version": "b1cff03f1bcd", "cost_usd": 0.001846, "input_tokens": 2141, "output_tokens": 64, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "bb2a2d00bdd530b7b97b8b4cb329473e0ba40314b1f65e7bf739075e7f66664c"}');
INSERT INTO "audit" VALUES(30,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','correctness called report_finding.','{"agent": "correctness", "tool": "report_finding", "refused": false}');
INSERT INTO "audit" VALUES(31,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for correctness, at $0.0017: 2,207 tokens in, 4 out.','{"agent": "correctness", "model": "gemini-3.8-flash", "prompt_version": "b1cff03f1bcd", "cost_usd": 0.001671, "input_tokens": 2207, "output_tokens": 4, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "a393ffc5694525994e488ce7593694ff9bdd84c015ee5d276769990610338164"}');
INSERT INTO "audit" VALUES(32,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','correctness called final_result.','{"agent": "correctness", "tool": "final_result", "refused": false}');
INSERT INTO "audit" VALUES(33,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Posted a review with 1 inline comment.','{"request": "POST /pulls/1/reviews", "confirmed": true}');
INSERT INTO "audit" VALUES(34,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','finding','','Finding 69d882 at a.txt:1 is posted: An empty cart divides by zero.','{"id": "69d882", "path": "a.txt", "line": 1, "severity": "major", "category": "correctness", "confidence": 0.9, "title": "An empty cart divides by zero", "rationale": "With no prices, `len(prices)` is 0 and `mean` raises ZeroDivisionError.", "proof": null, "closing_note": "", "thumbs": [0, 0], "fate": "posted", "skills": ["correctness"]}');
INSERT INTO "audit" VALUES(35,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Reacted with rocket.','{"request": "POST /issues/1/reactions", "confirmed": true}');
INSERT INTO "audit" VALUES(36,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Took a reaction back.','{"request": "DELETE /issues/1/reactions/1007", "confirmed": true}');
INSERT INTO "audit" VALUES(37,1796115600.0,1001,'acme/api',1,'a7acbce3-0b36-4a66-897a-7a72d374e808','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/review to neutral: 1 open finding (1 major)','{"request": "PATCH /check-runs/1006", "confirmed": true}');
INSERT INTO "audit" VALUES(38,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.opened from alice.','{"delivery": "0804cebe-8955-475e-a97c-27c4880c43ee"}');
INSERT INTO "audit" VALUES(39,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "ad516455-02dc-4d81-9663-3a8222cc88da"}');
INSERT INTO "audit" VALUES(40,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "f51af152-d16e-43d4-ae6c-de3efe1082a1"}');
INSERT INTO "audit" VALUES(41,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','decision','','“fix: unsure”: title and description pass. Autofix has nothing to do.','{"head": "e690cc22adcb9c8fd687127c3e517ee3296b6051", "title": "fix: unsure", "generation": "bc0f087d6e2a6c687677e9d0c5f0da180e24ca81d1ea7ff1b2fa01f0056d55d0", "policy_sources": [], "autofix": "idle", "public": true}');
INSERT INTO "audit" VALUES(42,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/validate to success: Title and description pass','{"request": "POST /check-runs", "confirmed": true}');
INSERT INTO "audit" VALUES(43,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.opened from alice.','{"delivery": "0804cebe-8955-475e-a97c-27c4880c43ee"}');
INSERT INTO "audit" VALUES(44,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "ad516455-02dc-4d81-9663-3a8222cc88da"}');
INSERT INTO "audit" VALUES(45,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','delivery','','Received pull_request.labeled from alice.','{"delivery": "f51af152-d16e-43d4-ae6c-de3efe1082a1"}');
INSERT INTO "audit" VALUES(46,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','decision','','Reviewing 1 file at e690cc2 (try 1), because the trigger is label.','{"check": "pullwarden/review", "public": true}');
INSERT INTO "audit" VALUES(47,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/review to running: Reviewing…','{"request": "POST /check-runs", "confirmed": true}');
INSERT INTO "audit" VALUES(48,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Reacted with eyes.','{"request": "POST /issues/2/reactions", "confirmed": true}');
INSERT INTO "audit" VALUES(49,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for correctness, at $0.0018: 2,135 tokens in, 65 out.','{"agent": "correctness", "model": "gemini-3.8-flash", "prompt_version": "b1cff03f1bcd", "cost_usd": 0.001845, "input_tokens": 2135, "output_tokens": 65, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "0f59fed30a9e71fb8c0084c62c9e95fccb9757009c0af52dd088b9f2aa3bdbef"}');
INSERT INTO "audit" VALUES(50,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','correctness called report_finding.','{"agent": "correctness", "tool": "report_finding", "refused": false}');
INSERT INTO "audit" VALUES(51,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for security-review, at $0.0016: 2,128 tokens in, 4 out.','{"agent": "security-review", "model": "gemini-3.8-flash", "prompt_version": "a1bf47607dd6", "cost_usd": 0.001611, "input_tokens": 2128, "output_tokens": 4, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "7165f73133d3c3fc28f89ce3fd4d7bf2f7705039c9a024292c5bad20430a1d02"}');
INSERT INTO "audit" VALUES(52,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','security-review called final_result.','{"agent": "security-review", "tool": "final_result", "refused": false}');
INSERT INTO "audit" VALUES(53,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','model-call','','Asked gemini-3.8-flash for correctness, at $0.0017: 2,201 tokens in, 4 out.','{"agent": "correctness", "model": "gemini-3.8-flash", "prompt_version": "b1cff03f1bcd", "cost_usd": 0.001666, "input_tokens": 2201, "output_tokens": 4, "cache_read_tokens": 0, "cache_write_tokens": 0, "transcript": "cf1514ad3a67d152768d09665abb838f2c480ec847760cb6e485d0b3f85a83fe"}');
INSERT INTO "audit" VALUES(54,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','tool-call','','correctness called final_result.','{"agent": "correctness", "tool": "final_result", "refused": false}');
INSERT INTO "audit" VALUES(55,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','finding','','Finding 69d882 at a.txt:1 is held: An empty cart divides by zero.','{"id": "69d882", "path": "a.txt", "line": 1, "severity": "major", "category": "correctness", "confidence": 0.65, "title": "An empty cart divides by zero", "rationale": "With no prices, `len(prices)` is 0 and `mean` raises ZeroDivisionError.", "proof": null, "closing_note": "", "thumbs": [0, 0], "fate": "held", "skills": ["correctness"]}');
INSERT INTO "audit" VALUES(56,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','decision','','Listed as held item ef20f2c56366. The reviewers were not confident enough.','{"hold": "ef20f2c56366", "reason": "confidence", "resolution": null}');
INSERT INTO "audit" VALUES(57,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Reacted with rocket.','{"request": "POST /issues/2/reactions", "confirmed": true}');
INSERT INTO "audit" VALUES(58,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Took a reaction back.','{"request": "DELETE /issues/2/reactions/1016", "confirmed": true}');
INSERT INTO "audit" VALUES(59,1796115600.0,1001,'acme/api',2,'f51af152-d16e-43d4-ae6c-de3efe1082a1','7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e','write','','Set pullwarden/review to neutral: Awaiting a maintainer','{"request": "PATCH /check-runs/1015", "confirmed": true}');
INSERT INTO "audit" VALUES(60,1796115600.0,1001,'acme/api',1,'sweep','952de843aabf622b238b495bda70f0710fdcc9e51db6da169fb9676dd3559f6a','delivery','','Received word from the sweep that the check is stale.','{"delivery": "sweep-1796115600"}');
INSERT INTO "audit" VALUES(61,1796115600.0,1001,'acme/api',1,'sweep','952de843aabf622b238b495bda70f0710fdcc9e51db6da169fb9676dd3559f6a','decision','','“fix(auth): refresh expired sessions”: title and description pass. Autofix has nothing to do.','{"head": "cec3eebf3ba6a5b319b2accd38e927630a6977ba", "title": "fix(auth): refresh expired sessions", "generation": "98a1f889b7f4e121860a1da08d7809b978a15d9c8ef7c62a9a3333c434a67436", "policy_sources": ["test"], "autofix": "idle", "public": true}');
INSERT INTO "audit" VALUES(62,1796115600.0,1001,'acme/api',1,'sweep','952de843aabf622b238b495bda70f0710fdcc9e51db6da169fb9676dd3559f6a','write','','Set pullwarden/validate to success: Title and description pass','{"request": "PATCH /check-runs/1005", "confirmed": true}');
INSERT INTO "audit" VALUES(63,1796115600.0,1001,'acme/api',2,'sweep','952de843aabf622b238b495bda70f0710fdcc9e51db6da169fb9676dd3559f6a','delivery','','Received word from the sweep that the check is stale.','{"delivery": "sweep-1796115600"}');
INSERT INTO "audit" VALUES(64,1796115600.0,1001,'acme/api',2,'sweep','952de843aabf622b238b495bda70f0710fdcc9e51db6da169fb9676dd3559f6a','decision','','“fix: unsure”: title and description pass. Autofix has nothing to do.','{"head": "e690cc22adcb9c8fd687127c3e517ee3296b6051", "title": "fix: unsure", "generation": "bc0f087d6e2a6c687677e9d0c5f0da180e24ca81d1ea7ff1b2fa01f0056d55d0", "policy_sources": ["test"], "autofix": "idle", "public": true}');
INSERT INTO "audit" VALUES(65,1796115600.0,1001,'acme/api',2,'sweep','952de843aabf622b238b495bda70f0710fdcc9e51db6da169fb9676dd3559f6a','write','','Set pullwarden/validate to success: Title and description pass','{"request": "PATCH /check-runs/1014", "confirmed": true}');
INSERT INTO "audit" VALUES(66,1796115600.0,0,'',0,'','','human','dana','Paused other/*. An incident','{}');
CREATE TABLE budget_warnings (
	id TEXT NOT NULL, 
	month TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	name TEXT NOT NULL, 
	cap BIGINT NOT NULL, 
	spent BIGINT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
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
	usage TEXT, team TEXT, step TEXT, reserved_at DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "charges" VALUES(1,20788,1,1001,'acme/api',1,'8f70667fc13d0cc2','gemini-3.8-flash',471,'{"input_tokens":548,"output_tokens":16,"cache_read_tokens":0,"cache_write_tokens":0}','','autofix',1796115600.0);
INSERT INTO "charges" VALUES(2,20788,1,1001,'acme/api',1,'8f70667fc13d0cc2','gemini-3.8-flash',505,'{"input_tokens":603,"output_tokens":14,"cache_read_tokens":0,"cache_write_tokens":0}','','autofix',1796115600.0);
INSERT INTO "charges" VALUES(3,20788,1,1001,'acme/api',1,'6518c5685ca724b2','gemini-3.8-flash',1846,'{"input_tokens":2141,"output_tokens":64,"cache_read_tokens":0,"cache_write_tokens":0}','','review',1796115600.0);
INSERT INTO "charges" VALUES(4,20788,1,1001,'acme/api',1,'6518c5685ca724b2','gemini-3.8-flash',1616,'{"input_tokens":2134,"output_tokens":4,"cache_read_tokens":0,"cache_write_tokens":0}','','review',1796115600.0);
INSERT INTO "charges" VALUES(5,20788,1,1001,'acme/api',1,'6518c5685ca724b2','gemini-3.8-flash',1671,'{"input_tokens":2207,"output_tokens":4,"cache_read_tokens":0,"cache_write_tokens":0}','','review',1796115600.0);
INSERT INTO "charges" VALUES(6,20788,1,1001,'acme/api',2,'5e23592027298026','gemini-3.8-flash',1845,'{"input_tokens":2135,"output_tokens":65,"cache_read_tokens":0,"cache_write_tokens":0}','','review',1796115600.0);
INSERT INTO "charges" VALUES(7,20788,1,1001,'acme/api',2,'5e23592027298026','gemini-3.8-flash',1611,'{"input_tokens":2128,"output_tokens":4,"cache_read_tokens":0,"cache_write_tokens":0}','','review',1796115600.0);
INSERT INTO "charges" VALUES(8,20788,1,1001,'acme/api',2,'5e23592027298026','gemini-3.8-flash',1666,'{"input_tokens":2201,"output_tokens":4,"cache_read_tokens":0,"cache_write_tokens":0}','','review',1796115600.0);
CREATE TABLE closed_pulls (
	repository_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (repository_id, number)
);
CREATE TABLE daily_spend (
	day INTEGER NOT NULL, 
	repository_id BIGINT NOT NULL, 
	installation BIGINT NOT NULL, 
	team TEXT NOT NULL, 
	step TEXT NOT NULL, 
	model TEXT NOT NULL, 
	requests BIGINT NOT NULL, 
	amount BIGINT NOT NULL, 
	PRIMARY KEY (day, repository_id, installation, team, step, model)
);
INSERT INTO "daily_spend" VALUES(20788,1001,1,'','autofix','gemini-3.8-flash',2,976);
INSERT INTO "daily_spend" VALUES(20788,1001,1,'','review','gemini-3.8-flash',6,10255);
CREATE TABLE ended_holds (
	id TEXT NOT NULL, 
	repository_id BIGINT NOT NULL, 
	repository TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	installation BIGINT NOT NULL, 
	title TEXT NOT NULL, 
	url TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	payload TEXT NOT NULL, 
	decision TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE erasure_permits (
	entry BIGINT NOT NULL, 
	PRIMARY KEY (entry)
);
CREATE TABLE erasures (
	repository_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	entry BIGINT NOT NULL, 
	at DOUBLE NOT NULL, 
	finished BOOLEAN NOT NULL, 
	progress TEXT NOT NULL, 
	PRIMARY KEY (repository_id, number)
);
CREATE TABLE failures (
	component TEXT NOT NULL, 
	name TEXT NOT NULL, 
	installation BIGINT NOT NULL, 
	repository_id BIGINT NOT NULL, 
	detail TEXT NOT NULL, 
	since DOUBLE NOT NULL, 
	last_seen DOUBLE NOT NULL, 
	ends_at DOUBLE, 
	PRIMARY KEY (component, name, installation, repository_id)
);
CREATE TABLE finding_outcomes (
	repository_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	finding TEXT NOT NULL, 
	counted_in TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (repository_id, number, finding)
);
INSERT INTO "finding_outcomes" VALUES(1001,1,'69d882','["skill correctness", "band 0.9", "proof other"]','open',1796115600.0);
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
	payload TEXT NOT NULL, repository_id BIGINT DEFAULT '0' NOT NULL, decision TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "held" VALUES('ef20f2c56366','acme/api',2,1,'fix: unsure','https://github.example/acme/api/pull/2','confidence',9,1796115600.0,0,'{"id":"ef20f2c56366","reason":"confidence","created_at":1796115600.0,"patch":"d5289c1f7165664111bab672411de37f18fd7c23f6e0519ee5244e1a76af0db5","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","findings":[{"id":"69d882","path":"a.txt","start_line":1,"line":1,"severity":"major","category":"correctness","confidence":0.65,"title":"An empty cart divides by zero","rationale":"With no prices, `len(prices)` is 0 and `mean` raises ZeroDivisionError.","quote":"bad","votes":{"correctness":0.65},"commit":"e690cc22adcb9c8fd687127c3e517ee3296b6051","in_diff":true}]}',1001,NULL);
CREATE TABLE installations (
	id BIGINT NOT NULL, 
	paused_until DOUBLE NOT NULL, account TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "installations" VALUES(1,0.0,'acme');
CREATE TABLE installed (
	repository_id BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	installation BIGINT NOT NULL, 
	removed_at DOUBLE, 
	PRIMARY KEY (repository_id)
);
INSERT INTO "installed" VALUES(1001,'acme/api',1,NULL);
CREATE TABLE intents (
	"key" TEXT NOT NULL, 
	delivery TEXT NOT NULL, 
	payload TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	used BOOLEAN NOT NULL, 
	PRIMARY KEY ("key", delivery)
);
INSERT INTO "intents" VALUES('acme/api#1','2da7409a-0a78-489d-828e-48d3a51809aa','{"wish":"label","delivery":"2da7409a-0a78-489d-828e-48d3a51809aa","by":"alice","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","subject":"pullwarden/autofix","comment":0,"reply_to":0,"in_review":false,"findings":[],"dismissed":[],"note":"","written_at":0.0}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#1','03e7bfd1-e6de-47e2-a44f-c15403e63917','{"wish":"label","delivery":"03e7bfd1-e6de-47e2-a44f-c15403e63917","by":"alice","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","subject":"pullwarden/review","comment":0,"reply_to":0,"in_review":false,"findings":[],"dismissed":[],"note":"","written_at":0.0}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#1/autofix','03e7bfd1-e6de-47e2-a44f-c15403e63917','{"wish":"label","delivery":"03e7bfd1-e6de-47e2-a44f-c15403e63917","by":"alice","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","subject":"pullwarden/review","comment":0,"reply_to":0,"in_review":false,"findings":[],"dismissed":[],"note":"","written_at":0.0}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#1/autofix','2da7409a-0a78-489d-828e-48d3a51809aa','{"wish":"label","delivery":"2da7409a-0a78-489d-828e-48d3a51809aa","by":"alice","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","subject":"pullwarden/autofix","comment":0,"reply_to":0,"in_review":false,"findings":[],"dismissed":[],"note":"","written_at":0.0}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#1/review','03e7bfd1-e6de-47e2-a44f-c15403e63917','{"wish":"label","delivery":"03e7bfd1-e6de-47e2-a44f-c15403e63917","by":"alice","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","subject":"pullwarden/review","comment":0,"reply_to":0,"in_review":false,"findings":[],"dismissed":[],"note":"","written_at":0.0}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#1/review','2da7409a-0a78-489d-828e-48d3a51809aa','{"wish":"label","delivery":"2da7409a-0a78-489d-828e-48d3a51809aa","by":"alice","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","subject":"pullwarden/autofix","comment":0,"reply_to":0,"in_review":false,"findings":[],"dismissed":[],"note":"","written_at":0.0}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#2','ad516455-02dc-4d81-9663-3a8222cc88da','{"wish":"label","delivery":"ad516455-02dc-4d81-9663-3a8222cc88da","by":"alice","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","subject":"pullwarden/autofix","comment":0,"reply_to":0,"in_review":false,"findings":[],"dismissed":[],"note":"","written_at":0.0}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#2','f51af152-d16e-43d4-ae6c-de3efe1082a1','{"wish":"label","delivery":"f51af152-d16e-43d4-ae6c-de3efe1082a1","by":"alice","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","subject":"pullwarden/review","comment":0,"reply_to":0,"in_review":false,"findings":[],"dismissed":[],"note":"","written_at":0.0}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#2/review','ad516455-02dc-4d81-9663-3a8222cc88da','{"wish":"label","delivery":"ad516455-02dc-4d81-9663-3a8222cc88da","by":"alice","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","subject":"pullwarden/autofix","comment":0,"reply_to":0,"in_review":false,"findings":[],"dismissed":[],"note":"","written_at":0.0}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#2/review','f51af152-d16e-43d4-ae6c-de3efe1082a1','{"wish":"label","delivery":"f51af152-d16e-43d4-ae6c-de3efe1082a1","by":"alice","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","subject":"pullwarden/review","comment":0,"reply_to":0,"in_review":false,"findings":[],"dismissed":[],"note":"","written_at":0.0}',1796115600.0,1);
INSERT INTO "intents" VALUES('acme/api#2','7b7ae4b8-855a-47cd-bda3-9925db22b759','{"wish":"full-review","delivery":"7b7ae4b8-855a-47cd-bda3-9925db22b759","by":"alice","head":"","subject":"","comment":1018,"reply_to":0,"in_review":false,"findings":[],"dismissed":[],"note":"","written_at":1796115600.0}',1796115600.0,0);
CREATE TABLE lessons (
	repository_id BIGINT NOT NULL, 
	url TEXT NOT NULL, 
	id TEXT NOT NULL, 
	repository TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	"by" TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	text TEXT NOT NULL, 
	paths TEXT NOT NULL, 
	state TEXT NOT NULL, 
	branch TEXT NOT NULL, 
	commit_sha TEXT NOT NULL, 
	pull_url TEXT NOT NULL, 
	PRIMARY KEY (repository_id, url)
);
CREATE TABLE lock_versions (
	name TEXT NOT NULL, 
	version TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "lock_versions" VALUES('9d8be7acb39b0d2c751c07ed1c2599d0','d5e52533d6915efabd93a8f374992dff',1796115600.0);
INSERT INTO "lock_versions" VALUES('e12adaf210f631723c77319e44c0a5cf','a3d625aaf888811f58561c02180d7c05',1796115600.0);
INSERT INTO "lock_versions" VALUES('176921708936634577861ce3fd608873','a5b55cf533de6466503a56a3bab047cf',1796115600.0);
INSERT INTO "lock_versions" VALUES('077652d74cb6469a3eaf1f5121bacfb8','a2cd6c9e413e5e0ac1143885a3444d18',1796115600.0);
CREATE TABLE monthly_totals (
	month TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	amount BIGINT NOT NULL, 
	PRIMARY KEY (month, scope, "key")
);
INSERT INTO "monthly_totals" VALUES('2026-12','repository','1001',11231);
INSERT INTO "monthly_totals" VALUES('2026-12','team','',11231);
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
INSERT INTO "open_pulls" VALUES(1001,1,'acme/api',1,'cec3eebf3ba6a5b319b2accd38e927630a6977ba','{"fingerprint":"acf6235714859efbf987792f9f75e5e6a743d81ce393c47ba365a9683df6d57e","base":"af5570f5a1810b7af78caf4bc70a660f0df51e42baf91d4de5b2328de0e83dfc","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","draft":false,"trigger":"7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e","base_ref":"main","generation":"98a1f889b7f4e121860a1da08d7809b978a15d9c8ef7c62a9a3333c434a67436","first_seen_at":1796115600.0,"edited_at":1796115600.0,"previewed":["pullwarden/validate"]}');
INSERT INTO "open_pulls" VALUES(1001,2,'acme/api',1,'e690cc22adcb9c8fd687127c3e517ee3296b6051','{"fingerprint":"bf5602c4e940d6886c5ba0e2dafae1de023213ce9fb64b2a5e8e7c8fab3762b3","base":"af5570f5a1810b7af78caf4bc70a660f0df51e42baf91d4de5b2328de0e83dfc","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","draft":false,"trigger":"7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e","base_ref":"main","generation":"bc0f087d6e2a6c687677e9d0c5f0da180e24ca81d1ea7ff1b2fa01f0056d55d0","first_seen_at":1796115600.0,"previewed":["pullwarden/validate"]}');
CREATE TABLE paces (
	installation BIGINT NOT NULL, 
	next_start DOUBLE NOT NULL, 
	payload TEXT NOT NULL, 
	PRIMARY KEY (installation)
);
CREATE TABLE pauses (
	pattern TEXT NOT NULL, 
	"by" TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (pattern)
);
INSERT INTO "pauses" VALUES('other/*','dana','An incident',1796115600.0);
CREATE TABLE previews (
	repository_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	check_name TEXT NOT NULL, 
	payload TEXT NOT NULL, 
	PRIMARY KEY (repository_id, number, check_name)
);
INSERT INTO "previews" VALUES(1001,1,'pullwarden/validate','{"check":"pullwarden/validate","mode":"warn","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","title":"Title and description pass","summary":"`fix(auth): refresh expired sessions` follows Conventional Commits, and the description passes.\n\n### Autofix\n\n- The model `gemini-3.8-flash` changed the title from `stuff` to `fix(auth): refresh expired sessions`.\n\nTo take that back, comment `@pullwarden undo`.\n\nThe model''s reasoning:\n\n> The diff mends a fault.\n\nAttempts left: 1.\n\n### What will land\n\n- Squash: `fix(auth): refresh expired sessions (#1)`, which makes a **patch** release."}');
INSERT INTO "previews" VALUES(1001,2,'pullwarden/validate','{"check":"pullwarden/validate","mode":"warn","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","title":"Title and description pass","summary":"`fix: unsure` follows Conventional Commits, and the description passes.\n\n### What will land\n\n- Squash: `fix: unsure (#2)`, which makes a **patch** release."}');
CREATE TABLE pulls (
	repository_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	repository TEXT NOT NULL, 
	title TEXT NOT NULL, 
	author TEXT NOT NULL, 
	state TEXT NOT NULL, 
	url TEXT NOT NULL, 
	updated_at BIGINT NOT NULL, 
	words TEXT NOT NULL, 
	PRIMARY KEY (repository_id, number)
);
INSERT INTO "pulls" VALUES(1001,1,'acme/api','fix(auth): refresh expired sessions','alice','open','https://github.example/acme/api/pull/1',1796115600,'fix(auth): refresh expired sessions alice');
INSERT INTO "pulls" VALUES(1001,2,'acme/api','fix: unsure','alice','open','https://github.example/acme/api/pull/2',1796115600,'fix: unsure alice');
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
	holding TEXT, expected_at DOUBLE, expected_state TEXT, pull_read TEXT, failures INTEGER DEFAULT '0' NOT NULL, failing_since DOUBLE, failed_at DOUBLE, 
	PRIMARY KEY ("key")
);
INSERT INTO "queue" VALUES('sweep:','sweep',0,'',1796116500.0,NULL,0,'',0,1796115600.0,0,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "queue" VALUES('acme/api#1/review','review',1,'sweep',1796115603.0,NULL,0,'sweep-1796115600	word from the sweep that the check is stale
',0,1796115600.0,0,NULL,NULL,1796115600.0,'',NULL,0,NULL,NULL);
INSERT INTO "queue" VALUES('acme/api#2','validate',1,'7b7ae4b8-855a-47cd-bda3-9925db22b759',1796115600.0,NULL,1,'7b7ae4b8-855a-47cd-bda3-9925db22b759	issue_comment.created from alice
',0,1796115600.0,0,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
CREATE TABLE records (
	repository_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	step TEXT NOT NULL, 
	payload TEXT NOT NULL, 
	PRIMARY KEY (repository_id, number, step)
);
INSERT INTO "records" VALUES(1001,1,'autofix','{"attempts":{"2d7c1be6666e1a08486a6897f9241abbec6bf41d7b869085b41f2c02cabe59d3":1,"98a1f889b7f4e121860a1da08d7809b978a15d9c8ef7c62a9a3333c434a67436":1},"lifetime_attempts":1,"edits":[{"field":"title","text":"fix(auth): refresh expired sessions","by":"gemini-3.8-flash","previous_title":"stuff"}],"edited_at":1796115600.0,"model":"gemini-3.8-flash","reasoning":"The diff mends a fault."}');
INSERT INTO "records" VALUES(1001,1,'review','{"review":{"patch":"d5289c1f7165664111bab672411de37f18fd7c23f6e0519ee5244e1a76af0db5","at":{"merge_base":"df830bdb9218b984979bcac304fd45198f3d2432","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba"},"base_ref":"main","policy":"7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e","stage":"published","tries":1,"posted":1,"finished_skills":["security-review","correctness"],"category":{"name":"bug fix","reason":"its title says so"},"coverage":{"files":1,"analysers":["detect-secrets"]},"spend":{"models":["gemini-3.8-flash"],"usage":{"input_tokens":6482,"output_tokens":72},"cost":5133,"by_skill":{"security-review":1616,"correctness":3517}}},"baseline":{"merge_base":"df830bdb9218b984979bcac304fd45198f3d2432","head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba"},"findings":[{"id":"69d882","path":"a.txt","start_line":1,"line":1,"severity":"major","category":"correctness","confidence":0.9,"title":"An empty cart divides by zero","rationale":"With no prices, `len(prices)` is 0 and `mean` raises ZeroDivisionError.","quote":"bad","votes":{"correctness":0.9},"commit":"cec3eebf3ba6a5b319b2accd38e927630a6977ba","in_diff":true}],"published":1,"automatic":1,"answered":["03e7bfd1-e6de-47e2-a44f-c15403e63917","2da7409a-0a78-489d-828e-48d3a51809aa"],"labelled_head":"cec3eebf3ba6a5b319b2accd38e927630a6977ba"}');
INSERT INTO "records" VALUES(1001,2,'review','{"review":{"patch":"d5289c1f7165664111bab672411de37f18fd7c23f6e0519ee5244e1a76af0db5","at":{"merge_base":"df830bdb9218b984979bcac304fd45198f3d2432","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051"},"base_ref":"main","policy":"7cf4b3ea3b7fb829169af19d641905eb04c1a23d6057cbe10a975ba5bcfaa21e","stage":"published","tries":1,"finished_skills":["security-review","correctness"],"category":{"name":"bug fix","reason":"its title says so"},"coverage":{"files":1,"analysers":["detect-secrets"]},"spend":{"models":["gemini-3.8-flash"],"usage":{"input_tokens":6464,"output_tokens":73},"cost":5122,"by_skill":{"security-review":1611,"correctness":3511}}},"holds":[{"id":"ef20f2c56366","reason":"confidence","created_at":1796115600.0,"patch":"d5289c1f7165664111bab672411de37f18fd7c23f6e0519ee5244e1a76af0db5","head":"e690cc22adcb9c8fd687127c3e517ee3296b6051","findings":[{"id":"69d882","path":"a.txt","start_line":1,"line":1,"severity":"major","category":"correctness","confidence":0.65,"title":"An empty cart divides by zero","rationale":"With no prices, `len(prices)` is 0 and `mean` raises ZeroDivisionError.","quote":"bad","votes":{"correctness":0.65},"commit":"e690cc22adcb9c8fd687127c3e517ee3296b6051","in_diff":true}]}],"published":1,"automatic":1,"answered":["ad516455-02dc-4d81-9663-3a8222cc88da","f51af152-d16e-43d4-ae6c-de3efe1082a1"],"labelled_head":"e690cc22adcb9c8fd687127c3e517ee3296b6051"}');
CREATE TABLE repositories (
	id BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	installation BIGINT NOT NULL, 
	since DOUBLE NOT NULL, sweep_due BOOLEAN, swept_at DOUBLE, default_branch TEXT, pushed_at TEXT, sweep_memory TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "repositories" VALUES(1001,'acme/api',1,1796115600.0,0,1796115600.0,'main','2026-12-01T09:00:00Z','{"base_stamp":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","base":"af5570f5a1810b7af78caf4bc70a660f0df51e42baf91d4de5b2328de0e83dfc","ci_stamp":""}');
CREATE TABLE repository_names (
	repository_id BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (repository_id, name)
);
INSERT INTO "repository_names" VALUES(1001,'acme/api',1796115600.0);
CREATE TABLE sessions (
	id TEXT NOT NULL, 
	account BIGINT, 
	expires_at DOUBLE NOT NULL, 
	sealed TEXT NOT NULL, 
	PRIMARY KEY (id)
);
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
INSERT INTO "tallies" VALUES('acceptance',0,'band 0.9 open',1);
INSERT INTO "tallies" VALUES('acceptance',0,'proof other open',1);
INSERT INTO "tallies" VALUES('acceptance',0,'skill correctness open',1);
INSERT INTO "tallies" VALUES('reviews',20788,'passed',1);
INSERT INTO "tallies" VALUES('reviews',20788,'held',1);
CREATE TABLE transcript_uses (
	digest TEXT NOT NULL, 
	repository_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	PRIMARY KEY (digest, repository_id, number)
);
CREATE TABLE transcripts (
	digest TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (digest)
);
CREATE TABLE write_probe (
	id INTEGER NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (id)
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
CREATE TRIGGER audit_no_replace BEFORE INSERT ON audit WHEN EXISTS (SELECT 1 FROM audit WHERE id = NEW.id) BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
CREATE INDEX charges_repository_day ON charges (repository_id, day);
CREATE INDEX charges_unsettled ON charges (reserved_at) WHERE usage IS NULL;
CREATE INDEX ix_installed_installation ON installed (installation);
CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit WHEN NOT (OLD.kind <> 'erasure' AND EXISTS (
    SELECT 1 FROM erasure_permits JOIN audit AS announced ON announced.id = erasure_permits.entry
    WHERE announced.kind = 'erasure'
        AND announced.repository_id = OLD.repository_id AND announced.number IN (0, OLD.number)
)) BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
CREATE INDEX ix_closed_pulls_at ON closed_pulls (at);
CREATE TRIGGER charges_reserved AFTER INSERT ON charges FOR EACH ROW BEGIN INSERT INTO daily_spend (day, repository_id, installation, team, step, model, requests, amount) VALUES (NEW.day, NEW.repository_id, NEW.installation, coalesce(NEW.team, '(not recorded)'), coalesce(NEW.step, '(not recorded)'), NEW.model, 1, NEW.amount) ON CONFLICT (day, repository_id, installation, team, step, model) DO UPDATE SET requests = daily_spend.requests + excluded.requests, amount = daily_spend.amount + excluded.amount; END;
CREATE TRIGGER charges_settled AFTER UPDATE OF amount ON charges FOR EACH ROW BEGIN INSERT INTO daily_spend (day, repository_id, installation, team, step, model, requests, amount) VALUES (NEW.day, NEW.repository_id, NEW.installation, coalesce(NEW.team, '(not recorded)'), coalesce(NEW.step, '(not recorded)'), NEW.model, 0, NEW.amount - OLD.amount) ON CONFLICT (day, repository_id, installation, team, step, model) DO UPDATE SET requests = daily_spend.requests + excluded.requests, amount = daily_spend.amount + excluded.amount; END;
CREATE INDEX pulls_recent ON pulls (updated_at, repository_id, number, state, words);
CREATE INDEX pulls_repository ON pulls (repository_id, updated_at, number, state, words);
CREATE INDEX pulls_number ON pulls (number);
CREATE INDEX ix_finding_outcomes_at ON finding_outcomes (at);
CREATE INDEX finding_outcomes_repository ON finding_outcomes (repository_id, at);
CREATE INDEX ix_ended_holds_at ON ended_holds (at);
COMMIT;
