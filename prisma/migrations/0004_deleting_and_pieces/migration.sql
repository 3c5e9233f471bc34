-- AlterTable
ALTER TABLE "Blob" ADD COLUMN "pieces" BLOB;

-- AlterTable
ALTER TABLE "Project" ADD COLUMN "archivedAt" DATETIME;

-- AlterTable
ALTER TABLE "Run" ADD COLUMN "damage" TEXT;

-- CreateTable
CREATE TABLE "Piece" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "bytes" BLOB NOT NULL
);

-- CreateTable
CREATE TABLE "BlobUse" (
    "runId" TEXT NOT NULL,
    "blobId" TEXT NOT NULL,

    PRIMARY KEY ("runId", "blobId")
);

-- CreateTable
CREATE TABLE "Deletion" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "name" TEXT,
    "place" TEXT,
    "runs" INTEGER NOT NULL,
    "hasPackages" BOOLEAN NOT NULL,
    "person" TEXT,
    "at" DATETIME NOT NULL
);

-- CreateIndex
CREATE INDEX "BlobUse_blobId_idx" ON "BlobUse"("blobId");

-- CreateIndex
CREATE INDEX "Run_damage_idx" ON "Run"("damage");

-- Each run needs the blobs that its events name. An event that is damaged names none.
INSERT INTO "BlobUse" ("runId", "blobId")
SELECT DISTINCT "runId", part.atom
FROM "Event", json_tree(CASE WHEN json_valid("data") THEN "data" ELSE '{}' END) AS part
WHERE instr("data", '"blob":"') > 0 AND part.key = 'blob' AND part.type = 'text'
  AND part.atom NOT GLOB '*[^0-9a-f]*';
