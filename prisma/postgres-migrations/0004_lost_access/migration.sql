-- AlterTable
ALTER TABLE "Account" ADD COLUMN     "askedAt" TIMESTAMP(3);

-- AlterTable
ALTER TABLE "Invitation" ADD COLUMN     "invitedBy" TEXT;

-- No lasting refresh token was asked for until now. Everyone gets the usual week to sign in again, which brings one.
UPDATE "Account" SET "refreshToken" = NULL, "updatedAt" = now() AT TIME ZONE 'UTC' WHERE "providerId" = 'oidc';
