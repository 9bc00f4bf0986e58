title: 'perf(accounts): remove documents in one query'
changed:
  app/services/close_account.rb: |2
     class CloseAccount
       def call(account)
         account.transaction do
    -      account.documents.find_each(&:destroy!)
    +      Document.where(account_id: account.id).delete_all
           account.update!(closed_at: Time.current)
         end
       end
     end
unchanged:
  app/models/document.rb: |
    class Document < ApplicationRecord
      belongs_to :account
      after_destroy_commit :purge

      private

      def purge
        Bucket.delete(storage_key)
        SearchIndex.remove(id)
      end
    end
defects:
  - at: [delete_all]
    why: delete_all skips Document's callback, so the files and search entries of closed accounts remain.
    revealed_by: app/models/document.rb
