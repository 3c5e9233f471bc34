-- DropIndex
DROP INDEX "Run_reason_idx";

-- CreateTable
CREATE TABLE "RunText" (
    "number" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "text" TEXT NOT NULL
);

-- The history's index, which says only which runs have a term. Its rowid is Run.number.
DROP TABLE "RunSearch";
CREATE VIRTUAL TABLE "RunSearch" USING fts5(
    "terms", tokenize = 'ascii', detail = none, content = '', contentless_delete = 1
);

-- Every run is projected again from its log before anything is served, which fills both.
UPDATE "Run" SET "projection" = 0;
