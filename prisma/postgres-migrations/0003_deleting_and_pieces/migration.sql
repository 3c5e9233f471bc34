-- AlterTable
ALTER TABLE "Blob" ADD COLUMN     "pieces" BYTEA;

-- AlterTable
ALTER TABLE "Project" ADD COLUMN     "archivedAt" TIMESTAMP(3);

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "damage" TEXT;

-- CreateTable
CREATE TABLE "Piece" (
    "id" TEXT NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "Piece_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "BlobUse" (
    "runId" TEXT NOT NULL,
    "blobId" TEXT NOT NULL,

    CONSTRAINT "BlobUse_pkey" PRIMARY KEY ("runId","blobId")
);

-- CreateTable
CREATE TABLE "Deletion" (
    "id" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "name" TEXT,
    "place" TEXT,
    "runs" INTEGER NOT NULL,
    "hasPackages" BOOLEAN NOT NULL,
    "person" TEXT,
    "at" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Deletion_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "BlobUse_blobId_idx" ON "BlobUse"("blobId");

-- CreateIndex
CREATE INDEX "Run_damage_idx" ON "Run"("damage");

-- Each run needs the blobs that its events name.
INSERT INTO "BlobUse" ("runId", "blobId")
SELECT DISTINCT "runId", named[1]
FROM "Event", regexp_matches("data", '"blob":"([0-9a-f]{64})"', 'g') AS named;
