-- CreateTable
CREATE TABLE "Project" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "location" TEXT NOT NULL,
    "target" TEXT NOT NULL,
    "settings" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "Event" (
    "runId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "type" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "data" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "cause" INTEGER,
    "at" DATETIME NOT NULL,
    "commandKey" TEXT,

    PRIMARY KEY ("runId", "seq")
);

-- CreateTable
CREATE TABLE "Blob" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "bytes" BLOB NOT NULL
);

-- CreateTable
CREATE TABLE "Run" (
    "number" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "priority" INTEGER NOT NULL,
    "day" TEXT NOT NULL,
    "model" TEXT,
    "reason" TEXT,
    "projection" INTEGER NOT NULL,
    "tally" TEXT NOT NULL,
    "row" TEXT NOT NULL,
    "view" TEXT NOT NULL,
    CONSTRAINT "Run_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Rollup" (
    "projectId" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "day" TEXT NOT NULL,
    "tally" TEXT NOT NULL,

    PRIMARY KEY ("projectId", "model", "day")
);

-- CreateTable
CREATE TABLE "Notice" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "row" TEXT NOT NULL,
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "dueAt" DATETIME NOT NULL
);

-- CreateIndex
CREATE UNIQUE INDEX "Project_location_key" ON "Project"("location");

-- CreateIndex
CREATE UNIQUE INDEX "Event_commandKey_key" ON "Event"("commandKey");

-- CreateIndex
CREATE UNIQUE INDEX "Run_id_key" ON "Run"("id");

-- CreateIndex
CREATE INDEX "Run_status_idx" ON "Run"("status");

-- CreateIndex
CREATE INDEX "Run_projectId_idx" ON "Run"("projectId");

-- CreateIndex
CREATE INDEX "Run_model_idx" ON "Run"("model");

-- CreateIndex
CREATE INDEX "Run_reason_idx" ON "Run"("reason");

-- CreateIndex
CREATE INDEX "Run_day_idx" ON "Run"("day");

-- CreateIndex
CREATE INDEX "Run_projection_idx" ON "Run"("projection");

-- CreateIndex
CREATE INDEX "Rollup_projectId_day_idx" ON "Rollup"("projectId", "day");

-- CreateIndex
CREATE INDEX "Rollup_model_day_idx" ON "Rollup"("model", "day");

-- The history's text index. Its rowid is Run.number.
CREATE VIRTUAL TABLE "RunSearch" USING fts5("text", "facts", tokenize = 'trigram');
