-- DropTable
DROP TABLE "RunSearch";

-- CreateIndex
CREATE INDEX "Run_reason_idx" ON "Run"("reason");
