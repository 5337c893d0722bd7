-- The database of a 1.0.0 daemon that was killed with work in every state.
BEGIN TRANSACTION;
CREATE TABLE approvals (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    job_key TEXT NOT NULL,
    reply_id INTEGER,
    summary TEXT NOT NULL,
    decision TEXT,
    asked_at REAL NOT NULL
);
INSERT INTO "approvals" VALUES(1,'o9Owner_Ab@im.wechat','7500000000008000025',5,'make',NULL,1.79875939336516165734e+09);
CREATE TABLE attachments (
    id INTEGER PRIMARY KEY,
    contact TEXT NOT NULL,
    message_key TEXT NOT NULL,
    written_at REAL NOT NULL,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    path TEXT,
    failed INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    announced INTEGER NOT NULL DEFAULT 0,
    claimed INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE bubbles (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    client_id TEXT NOT NULL,
    buries INTEGER,
    sent_at REAL,
    confirmed INTEGER,
    message_id TEXT,
    item TEXT NOT NULL
);
INSERT INTO "bubbles" VALUES(1,'o9Owner_Ab@im.wechat','exf-weixin:9e113b73e81946f49c22c482d55d02eb',NULL,1.79875938947905015946e+09,1,'7500000000001000004','{"type":1,"text_item":{"text":"\u3010\u7ea2\u7ea2\u3011\necho: \u8bb0\u4f4f\u90c1\u91d1\u9999"}}');
INSERT INTO "bubbles" VALUES(2,'o9Owner_Ab@im.wechat','exf-weixin:f3f402da909a4b39847bff4a645c7795',NULL,1.79875938964440059667e+09,1,'7500000000003000010','{"type":1,"text_item":{"text":"\u3010\u7ea2\u7ea2\u3011\u6ca1\u80fd\u5b8c\u6210\u300c\u88ab\u62d2\u7684\u300d\uff1a\u5b83\u62d2\u7edd\u4e86\u8fd9\u6761\u6d88\u606f\u3002\n```\nHTTP 400\n```\n\u6d88\u606f\u5df2\u6401\u7f6e\uff0c\u4e0d\u518d\u81ea\u52a8\u91cd\u8bd5\u3002\u9700\u8981\u65f6\u53d1 /retry\u3002"}}');
INSERT INTO "bubbles" VALUES(3,'o9Owner_Ab@im.wechat','exf-weixin:3e82cf15fe7e4eeebfc86dbfa444d424',NULL,1.79875938980837750437e+09,1,'7500000000005000016','{"type":1,"text_item":{"text":"\u65e0\u6cd5\u786e\u5b9a\u3010\u9879\u9879\u3011\u6709\u6ca1\u6709\u6267\u884c\u300c\u4e0d\u786e\u5b9a\u7684\u300d\uff1a\u5b83\u7684\u670d\u52a1\u51fa\u9519\u4e86\u3002\n```\nHTTP 500\n```\n\u4e3a\u514d\u91cd\u590d\u6267\u884c\uff0c\u8fd9\u6761\u548c\u540e\u9762\u7684\u6d88\u606f\u5df2\u6682\u505c\u3002\u53d1 /retry \u518d\u6267\u884c\u4e00\u6b21\uff0c\u6216\u53d1 /skip \u8df3\u8fc7\u3002"}}');
INSERT INTO "bubbles" VALUES(4,'o9Owner_Ab@im.wechat','exf-weixin:c6457ced3ba24a108bca18e8e7ce51a6',NULL,1.79875938996835589402e+09,1,'7500000000007000022','{"type":1,"text_item":{"text":"\u6d88\u606f\u5df2\u6392\u961f\uff0c\u4f46\u3010\u9879\u9879\u3011\u7684\u4e0a\u4e00\u6761\u8fd8\u5728\u7b49\u4f60\u51b3\u5b9a\uff1a\u53d1 /retry \u518d\u6267\u884c\u4e00\u6b21\uff0c\u6216\u53d1 /skip \u8df3\u8fc7\u3002"}}');
INSERT INTO "bubbles" VALUES(5,'o9Owner_Ab@im.wechat','exf-weixin:65d7685ff6b94fc7bf3bdf41ba4b1a46',NULL,1.79875939336866092679e+09,1,'7500000000009000028','{"type":1,"text_item":{"text":"\u6743\u9650\u8bf7\u6c42 #1\uff1a\u3010dev\u3011\u60f3\u6267\u884c\n```\nmake\n```\n\u56de\u590d\u300c\u540c\u610f\u300d\u6216\u300c\u62d2\u7edd\u300d\uff0c\u4e5f\u53ef\u4ee5\u53d1 /approve 1 \u6216 /deny 1\u3002\u540c\u610f\u4e14\u4e0d\u518d\u95ee\uff1a/approve 1 always\u300210 \u5206\u949f\u5185\u4e0d\u7b54\u590d\u89c6\u4e3a\u62d2\u7edd\u3002"}}');
CREATE TABLE contacts (
    id TEXT PRIMARY KEY,
    agent_id TEXT,
    bound_at REAL,
    wrote_at REAL,
    offer TEXT NOT NULL,
    lapsed INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "contacts" VALUES('o9Owner_Ab@im.wechat','hong',1.79875939338589453699e+09,1.79875939538232302661e+09,'',0);
CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    history_id INTEGER,  -- NULL: its own
    origin TEXT NOT NULL,
    cwd TEXT,
    session_id TEXT,
    pinned INTEGER NOT NULL,
    options TEXT NOT NULL
);
INSERT INTO "conversations" VALUES(1,'o9Owner_Ab@im.wechat','hong',NULL,'exflower:',NULL,NULL,0,'{}');
INSERT INTO "conversations" VALUES(2,'o9Owner_Ab@im.wechat','xiang',NULL,'exflower:',NULL,NULL,0,'{}');
INSERT INTO "conversations" VALUES(3,'o9Owner_Ab@im.wechat','dev',NULL,'acp:/code/shop','/code/shop','c0634f98afad4366868fda99b04f72b7',0,'{}');
CREATE TABLE drafts (id INTEGER PRIMARY KEY, contact TEXT NOT NULL, text TEXT NOT NULL, quoted TEXT NOT NULL);
INSERT INTO "drafts" VALUES(1,'o9Owner_Ab@im.wechat','','');
INSERT INTO "drafts" VALUES(2,'o9Owner_Ab@im.wechat','草稿第一段','');
CREATE TABLE errands (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    conversation_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    arguments TEXT NOT NULL
);
CREATE TABLE jobs (
    position INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    queued_at REAL NOT NULL,
    conversation_id INTEGER,
    attachments TEXT NOT NULL,
    file TEXT,
    status TEXT NOT NULL,
    invoke TEXT NOT NULL,
    task_id TEXT,
    attempts INTEGER NOT NULL,
    last_error TEXT,
    next_retry_at REAL,
    reason TEXT,
    ended_at REAL,
    text TEXT NOT NULL,
    quoted TEXT NOT NULL
);
INSERT INTO "jobs" VALUES(1,'7500000000000000001','o9Owner_Ab@im.wechat','hong',1.79875938941933321947e+09,1,'[]',NULL,'done','accepted','task-0',0,NULL,NULL,NULL,1.79875938947160625459e+09,'记住郁金香','');
INSERT INTO "jobs" VALUES(2,'7500000000002000007','o9Owner_Ab@im.wechat','hong',1.79875938950072336193e+09,1,'[]',NULL,'dead','rejected',NULL,1,'refused: the agent refused the message (HTTP 400)',NULL,'rejected',1.798759389517636776e+09,'被拒的','');
INSERT INTO "jobs" VALUES(3,'7500000000004000013','o9Owner_Ab@im.wechat','xiang',1.79875938966187262539e+09,2,'[]',NULL,'held','uncertain',NULL,1,'server_error: the agent''s server reported an error (HTTP 500)',NULL,NULL,1.79875938967805981639e+09,'不确定的','');
INSERT INTO "jobs" VALUES(4,'7500000000006000019','o9Owner_Ab@im.wechat','xiang',1.79875938982311844825e+09,2,'[]',NULL,'queued','new',NULL,0,NULL,NULL,NULL,NULL,'等着的','');
INSERT INTO "jobs" VALUES(5,'7500000000008000025','o9Owner_Ab@im.wechat','dev',1.79875939132331538194e+09,3,'[]',NULL,'queued','calling',NULL,0,NULL,NULL,NULL,NULL,'[[permission make]]','');
INSERT INTO "jobs" VALUES(6,'7500000000010000031','o9Owner_Ab@im.wechat','hong',1.7987593933860640526e+09,1,'[]',NULL,'done','accepted','task-1',0,NULL,NULL,NULL,1.79875939340990614887e+09,'没发出的','');
CREATE TABLE menus (contact TEXT, name TEXT, entries TEXT NOT NULL, PRIMARY KEY (contact, name));
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO "meta" VALUES('bot','bot@im.bot');
INSERT INTO "meta" VALUES('cursor','OA==');
INSERT INTO "meta" VALUES('processed',3);
CREATE TABLE pieces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    reply_id INTEGER NOT NULL,
    contact TEXT NOT NULL,
    priority INTEGER NOT NULL,
    file TEXT,
    refusals INTEGER NOT NULL DEFAULT 0,
    bubble_id INTEGER,
    text TEXT NOT NULL
);
INSERT INTO "pieces" VALUES(1,1,'o9Owner_Ab@im.wechat',2,NULL,0,1,'');
INSERT INTO "pieces" VALUES(2,2,'o9Owner_Ab@im.wechat',2,NULL,0,2,'');
INSERT INTO "pieces" VALUES(3,3,'o9Owner_Ab@im.wechat',2,NULL,0,3,'');
INSERT INTO "pieces" VALUES(4,4,'o9Owner_Ab@im.wechat',1,NULL,0,4,'');
INSERT INTO "pieces" VALUES(5,5,'o9Owner_Ab@im.wechat',0,NULL,0,5,'');
INSERT INTO "pieces" VALUES(6,6,'o9Owner_Ab@im.wechat',2,NULL,1,NULL,'【红红】
echo: 没发出的');
INSERT INTO "pieces" VALUES(7,7,'o9Owner_Ab@im.wechat',1,NULL,1,NULL,'好，接下来的消息和文件先攒着。发 /done 一起提交，发 /cancel 放弃。');
INSERT INTO "pieces" VALUES(8,8,'o9Owner_Ab@im.wechat',1,NULL,1,NULL,'已攒 1 条，发 /done 提交。');
CREATE TABLE replies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    kind TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    label TEXT NOT NULL,
    file TEXT,
    state TEXT NOT NULL DEFAULT 'whole',  -- then 'cut' into pieces, then 'sent' or 'failed'
    ended_at REAL,
    text TEXT NOT NULL
);
INSERT INTO "replies" VALUES(1,'o9Owner_Ab@im.wechat','answer','hong','红红',NULL,'sent',1.79875938947905015946e+09,'echo: 记住郁金香');
INSERT INTO "replies" VALUES(2,'o9Owner_Ab@im.wechat','notice','hong','',NULL,'sent',1.79875938964440059667e+09,'【红红】没能完成「被拒的」：它拒绝了这条消息。
```
HTTP 400
```
消息已搁置，不再自动重试。需要时发 /retry。');
INSERT INTO "replies" VALUES(3,'o9Owner_Ab@im.wechat','notice','xiang','',NULL,'sent',1.79875938980837750437e+09,'无法确定【项项】有没有执行「不确定的」：它的服务出错了。
```
HTTP 500
```
为免重复执行，这条和后面的消息已暂停。发 /retry 再执行一次，或发 /skip 跳过。');
INSERT INTO "replies" VALUES(4,'o9Owner_Ab@im.wechat','command','','',NULL,'sent',1.79875938996835589402e+09,'消息已排队，但【项项】的上一条还在等你决定：发 /retry 再执行一次，或发 /skip 跳过。');
INSERT INTO "replies" VALUES(5,'o9Owner_Ab@im.wechat','request','dev','',NULL,'sent',1.79875939336866092679e+09,'权限请求 #1：【dev】想执行
```
make
```
回复「同意」或「拒绝」，也可以发 /approve 1 或 /deny 1。同意且不再问：/approve 1 always。10 分钟内不答复视为拒绝。');
INSERT INTO "replies" VALUES(6,'o9Owner_Ab@im.wechat','answer','hong','红红',NULL,'cut',NULL,'echo: 没发出的');
INSERT INTO "replies" VALUES(7,'o9Owner_Ab@im.wechat','command','','',NULL,'cut',NULL,'好，接下来的消息和文件先攒着。发 /done 一起提交，发 /cancel 放弃。');
INSERT INTO "replies" VALUES(8,'o9Owner_Ab@im.wechat','command','','',NULL,'cut',NULL,'已攒 1 条，发 /done 提交。');
CREATE TABLE seen (key TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO "seen" VALUES('7500000000000000001');
INSERT INTO "seen" VALUES('7500000000002000007');
INSERT INTO "seen" VALUES('7500000000004000013');
INSERT INTO "seen" VALUES('7500000000006000019');
INSERT INTO "seen" VALUES('7500000000008000025');
INSERT INTO "seen" VALUES('7500000000010000031');
INSERT INTO "seen" VALUES('7500000000011000034');
INSERT INTO "seen" VALUES('7500000000012000037');
CREATE TABLE turns (
    id INTEGER PRIMARY KEY,
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    history_id INTEGER NOT NULL,
    user TEXT NOT NULL,
    assistant TEXT NOT NULL,
    steps TEXT NOT NULL,
    thinking TEXT NOT NULL
);
INSERT INTO "turns" VALUES(1,'o9Owner_Ab@im.wechat','hong',1,'记住郁金香','echo: 记住郁金香','[]','');
INSERT INTO "turns" VALUES(2,'o9Owner_Ab@im.wechat','hong',1,'没发出的','echo: 没发出的','[]','');
CREATE TABLE windows (
    contact TEXT PRIMARY KEY,
    token TEXT NOT NULL,
    serial INTEGER NOT NULL,
    used INTEGER NOT NULL,
    closed INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "windows" VALUES('o9Owner_Ab@im.wechat','ctx-secret-7500000000012000037',7,0,1);
CREATE INDEX drafts_of_contact ON drafts (contact);
CREATE INDEX conversations_of_lane ON conversations (contact, agent_id);
CREATE INDEX turns_of_history ON turns (contact, agent_id, history_id);
CREATE INDEX jobs_live ON jobs (contact, agent_id) WHERE status IN ('queued', 'held');
CREATE INDEX jobs_dead ON jobs (ended_at) WHERE status IN ('dead', 'discarded');
CREATE INDEX jobs_retriable ON jobs (contact) WHERE status IN ('held', 'dead');
CREATE INDEX jobs_finished ON jobs (ended_at) WHERE status IN ('done', 'cancelled');
CREATE UNIQUE INDEX jobs_one_call_a_lane ON jobs (contact, agent_id) WHERE status = 'queued' AND invoke = 'calling';
CREATE INDEX attachments_of_message ON attachments (message_key);
CREATE INDEX attachments_unclaimed ON attachments (contact) WHERE claimed = 0;
CREATE INDEX attachments_unsettled ON attachments (id) WHERE path IS NULL AND failed = 0;
CREATE INDEX approvals_open ON approvals (contact) WHERE decision IS NULL;
CREATE INDEX approvals_of_reply ON approvals (reply_id);
CREATE INDEX replies_waiting ON replies (contact, state) WHERE ended_at IS NULL;
CREATE INDEX replies_answers ON replies (contact) WHERE kind = 'answer';
CREATE INDEX replies_ended ON replies (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX pieces_waiting ON pieces (contact, priority) WHERE bubble_id IS NULL;
CREATE INDEX pieces_of_bubble ON pieces (bubble_id) WHERE bubble_id IS NOT NULL;
CREATE INDEX pieces_of_reply ON pieces (reply_id);
CREATE UNIQUE INDEX bubbles_one_in_flight ON bubbles (contact) WHERE sent_at IS NULL;
CREATE INDEX bubbles_by_time ON bubbles (contact, sent_at);
CREATE INDEX bubbles_by_message ON bubbles (message_id);
CREATE INDEX bubbles_unconfirmed ON bubbles (id) WHERE confirmed = 0;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('conversations',3);
INSERT INTO "sqlite_sequence" VALUES('replies',8);
INSERT INTO "sqlite_sequence" VALUES('pieces',8);
INSERT INTO "sqlite_sequence" VALUES('bubbles',7);
INSERT INTO "sqlite_sequence" VALUES('approvals',1);
COMMIT;
PRAGMA user_version = 1;
